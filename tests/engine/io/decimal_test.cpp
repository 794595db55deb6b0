#include "engine/io/decimal.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

namespace seamoon {
namespace {

TEST(DecimalRows, LaysOutRows) {
  EXPECT_EQ(decimal_rows(std::array{1.0, -0.25, 12.5, 0.0}, 2),
            "1.000000 -0.250000\n12.500000 0.000000\n");
  EXPECT_EQ(decimal_rows({}, 3), "");
}

TEST(DecimalRows, EqualsPrintf) {
  std::vector<double> values{-0.0,      -1e-9,        0.9999995,
                             9.9999996, 3999.9999999, 4000,
                             1 / 128.0, 3 / 128.0,    1e15,
                             INFINITY,  NAN,          std::numeric_limits<double>::lowest()};
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (int i = 0; i < 20000; ++i) {
    const double any = normal(random) * std::pow(10, i % 16 - 8);
    const double tie = (std::floor(any * 1e6) + 0.5) / 1e6;
    values.insert(values.end(), {any, static_cast<float>(any), tie, std::nextafter(tie, 0),
                                 std::nextafter(tie, 2 * tie)});
  }
  const std::string text = decimal_rows(values, 1);
  std::size_t at = 0;
  for (const double value : values) {
    std::array<char, 400> want{};
    const int size = std::snprintf(want.data(), want.size(), "%.6f\n", value);
    ASSERT_EQ(text.substr(at, size), want.data());
    at += size;
  }
  EXPECT_EQ(at, text.size());
}

TEST(Thousandths, EqualPrintf) {
  std::mt19937_64 random(2);
  std::normal_distribution<double> normal;
  for (int i = 0; i < 20000; ++i) {
    const double any = normal(random) * std::pow(10, i % 16 - 6);
    const double tie = (std::floor(any * 1e3) + 0.5) / 1e3, beside = std::nextafter(tie, 0);
    std::string text = "x";
    append_thousandths(text, std::array{any, tie, beside}, ", ", 8);
    std::array<char, 100> want{};
    std::snprintf(want.data(), want.size(), "x%8.3f, %8.3f, %8.3f", any, tie, beside);
    ASSERT_EQ(text, want.data());
  }
}

}  // namespace
}  // namespace seamoon
