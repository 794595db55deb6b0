// The tests and estimates of the paper's analyses. What is undefined is NaN.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace seamoon::report {

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline double ratio(double part, double whole) { return whole > 0 ? part / whole : kUnknown; }
double mean(std::span<const double> values);
// Interpolates between the two nearest of the ascending values.
double quantile(std::span<const double> sorted, double share);

// Wilcoxon's test, without the differences that are zero. It is exact for up to 50 differences
// with no tie or zero, and else the normal approximation, corrected for ties.
struct SignedRanks {
  double positive_sum = 0, negative_sum = 0;  // of the ranks
  double p_two_sided = kUnknown;
  double p_less = kUnknown;  // against the alternative that the differences are negative
};
SignedRanks signed_rank_test(std::span<const double> differences);

// The chances of at least and of at most `hits` marked items, among `drawn` without replacement.
struct Tails {
  double at_least, at_most;
};
Tails hypergeometric_test(int hits, int drawn, int marked, int population);

// Least squares, with Student's two-sided test of a zero slope.
struct Regression {
  double slope = kUnknown, intercept = kUnknown, r = kUnknown;
  double slope_error = kUnknown, p = kUnknown;
};
Regression regress(std::span<const double> x, std::span<const double> y);

// The share of values below a threshold, over samples of N^(2/3) values drawn with replacement.
struct Bootstrap {
  int sample_size;
  double mean, low_95, low_quartile, high_quartile, high_95;
};
inline constexpr int kBootstrapSamples = 1000;
// For each threshold, on the same samples.
std::vector<Bootstrap> bootstrap_shares(std::span<const double> values,
                                        std::span<const double> thresholds, std::uint64_t key);

}  // namespace seamoon::report
