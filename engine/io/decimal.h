#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace seamoon {

// Lines of `columns` numbers with spaces between them. Each number is exactly printf's `%.6f`.
std::string decimal_rows(std::span<const double> values, std::size_t columns);

}  // namespace seamoon
