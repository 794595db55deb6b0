#include "engine/io/decimal.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace seamoon {
namespace {

constexpr std::size_t kLongestNumber = 320;  // the largest double has 309 digits

// "000" to "999", each padded to one 4-byte store.
constexpr auto kThreeDigits = [] {
  std::array<std::array<char, 4>, 1000> table{};
  for (int i = 0; i < 1000; ++i) {
    table[i] = {static_cast<char>('0' + i / 100), static_cast<char>('0' + i / 10 % 10),
                static_cast<char>('0' + i % 10)};
  }
  return table;
}();

// Returns the end of the number, and may write one byte past it.
template <int kPlaces>
char* write_decimal(char* out, double value) {
  static_assert(kPlaces == 3 || kPlaces == 6);
  constexpr std::uint32_t kScale = kPlaces == 3 ? 1000 : 1000000;
  // Rounding the product cannot carry it across a half, only onto one. Those few, and what is
  // large or not finite, take the slow and exact way.
  const double units = std::abs(value) * kScale;
  const bool small = units < 4e9;
  const auto below = static_cast<std::uint32_t>(small ? units : 0);
  const double fraction = units - below;
  if (!small || fraction == 0.5) [[unlikely]] {
    return std::to_chars(out, out + kLongestNumber, value, std::chars_format::fixed, kPlaces).ptr;
  }
  const std::uint32_t rounded = below + (fraction > 0.5 ? 1 : 0);
  *out = '-';
  out += std::signbit(value) ? 1 : 0;
  out = std::to_chars(out, out + 7, rounded / kScale).ptr;
  *out = '.';
  if constexpr (kPlaces == 6) std::memcpy(out + 1, kThreeDigits[rounded / 1000 % 1000].data(), 4);
  std::memcpy(out + kPlaces - 2, kThreeDigits[rounded % 1000].data(), 4);
  return out + kPlaces + 1;
}

}  // namespace

std::string decimal_rows(std::span<const double> values, std::size_t columns) {
  constexpr std::size_t kUsualNumber = sizeof "-1.234567";
  std::string text(values.size() * kUsualNumber + kLongestNumber, '\0');
  std::size_t size = 0, column = 0;
  for (const double value : values) {
    if (text.size() - size < kLongestNumber) text.resize(2 * text.size());
    char* end = write_decimal<6>(&text[size], value);
    column = column + 1 == columns ? 0 : column + 1;
    *end = column == 0 ? '\n' : ' ';
    size = end + 1 - text.data();
  }
  text.resize(size);
  return text;
}

void append_thousandths(std::string& text, std::span<const double> values,
                        std::string_view separator, std::size_t width) {
  std::array<char, kLongestNumber> number;
  for (const double& value : values) {
    if (&value != values.data() && !separator.empty()) text += separator;
    const std::size_t size = write_decimal<3>(number.data(), value) - number.data();
    if (size < width) text.append(width - size, ' ');
    text.append(number.data(), size);
  }
}

}  // namespace seamoon
