#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace seamoon {

// Lines of `columns` numbers with spaces between them. Each number is exactly printf's `%.6f`.
std::string decimal_rows(std::span<const double> values, std::size_t columns);

// Appends numbers with `separator` between them. Each is exactly printf's `%{width}.3f`.
void append_thousandths(std::string& text, std::span<const double> values,
                        std::string_view separator, std::size_t width = 0);

}  // namespace seamoon
