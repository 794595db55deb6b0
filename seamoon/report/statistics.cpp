#include "seamoon/report/statistics.h"

#include <algorithm>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/random.h"

namespace seamoon::report {
namespace {

constexpr std::size_t kMostExactRanks = 50;

// The chance that a random subset of the ranks 1 to `count` sums to at most `sum`.
double exact_rank_tail(int count, int sum) {
  std::vector<double> subsets(sum + 1, 0);  // by their sum
  subsets[0] = 1;
  for (int rank = 1; rank <= count; ++rank) {
    for (int total = sum; total >= rank; --total) subsets[total] += subsets[total - rank];
  }
  return std::ldexp(std::accumulate(subsets.begin(), subsets.end(), 0.0), -count);
}

}  // namespace

double mean(std::span<const double> values) {
  return ratio(std::accumulate(values.begin(), values.end(), 0.0), values.size());
}

double quantile(std::span<const double> sorted, double share) {
  if (sorted.empty()) return kUnknown;
  const double place = share * static_cast<double>(sorted.size() - 1), below = std::floor(place);
  return std::lerp(sorted[static_cast<std::size_t>(below)],
                   sorted[static_cast<std::size_t>(std::ceil(place))], place - below);
}

SignedRanks signed_rank_test(std::span<const double> differences) {
  std::vector<double> ranked(differences.begin(), differences.end());
  const bool has_zeros = std::erase(ranked, 0.0) > 0;
  std::ranges::sort(ranked, {}, [](double difference) { return std::abs(difference); });
  SignedRanks test;
  if (ranked.empty()) return test;

  double ties = 0;  // the sum of t³ − t over groups of t equal sizes
  for (std::size_t first = 0, end = 0; first < ranked.size(); first = end) {
    while (end < ranked.size() && std::abs(ranked[end]) == std::abs(ranked[first])) ++end;
    const double rank = static_cast<double>(first + end + 1) / 2, t = end - first;
    for (std::size_t i = first; i < end; ++i) {
      (ranked[i] > 0 ? test.positive_sum : test.negative_sum) += rank;
    }
    ties += t * t * t - t;
  }

  const bool exact = ranked.size() <= kMostExactRanks && !has_zeros && ties == 0;
  const double n = ranked.size();
  const auto at_most = [&](double sum) {
    if (exact) return exact_rank_tail(static_cast<int>(n), static_cast<int>(sum));
    const double variance = (n * (n + 1) * (2 * n + 1) - ties / 2) / 24;
    return cdf(boost::math::normal(n * (n + 1) / 4, std::sqrt(variance)), sum);
  };
  test.p_less = at_most(test.positive_sum);
  test.p_two_sided = std::min(1.0, 2 * at_most(std::min(test.positive_sum, test.negative_sum)));
  return test;
}

Tails hypergeometric_test(int hits, int drawn, int marked, int population) {
  const boost::math::hypergeometric law(marked, drawn, population);
  const auto [fewest, most] = support(law);
  const auto seen = static_cast<unsigned>(hits);
  return {seen == fewest ? 1 : cdf(complement(law, seen - 1)), seen == most ? 1 : cdf(law, seen)};
}

Regression regress(std::span<const double> x, std::span<const double> y) {
  Regression fit;
  if (x.empty() || std::ranges::min(x) == std::ranges::max(x)) return fit;
  const double x_mean = mean(x), y_mean = mean(y);
  double xx = 0, xy = 0, yy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    xx += (x[i] - x_mean) * (x[i] - x_mean);
    xy += (x[i] - x_mean) * (y[i] - y_mean);
    yy += (y[i] - y_mean) * (y[i] - y_mean);
  }
  fit.slope = xy / xx;
  fit.intercept = y_mean - fit.slope * x_mean;
  if (x.size() < 3 || std::ranges::min(y) == std::ranges::max(y)) return fit;
  const double degrees = x.size() - 2;
  fit.r = std::clamp(xy / std::sqrt(xx * yy), -1.0, 1.0);
  fit.slope_error = std::sqrt((1 - fit.r * fit.r) * yy / xx / degrees);
  fit.p = fit.slope_error > 0
              ? 2 * cdf(boost::math::students_t(degrees), -std::abs(fit.slope) / fit.slope_error)
              : 0;
  return fit;
}

std::vector<Bootstrap> bootstrap_shares(std::span<const double> values,
                                        std::span<const double> thresholds, std::uint64_t key) {
  const auto count = static_cast<int>(values.size());
  const auto size = static_cast<int>(std::lround(std::pow(count, 2 / 3.0)));
  Random random(key);
  std::vector<double> sample(size);
  std::vector<std::vector<double>> all_shares(thresholds.size());
  for (int n = 0; n < kBootstrapSamples; ++n) {
    for (double& value : sample) value = values[random.below(count)];
    for (std::size_t t = 0; t < thresholds.size(); ++t) {
      const auto below = std::ranges::count_if(sample, [&](double x) { return x < thresholds[t]; });
      all_shares[t].push_back(ratio(below, size));
    }
  }
  std::vector<Bootstrap> results;
  for (std::vector<double>& shares : all_shares) {
    std::ranges::sort(shares);
    const auto at = [&](double share) { return quantile(shares, share); };
    results.push_back({size, mean(shares), at(0.025), at(0.25), at(0.75), at(0.975)});
  }
  return results;
}

}  // namespace seamoon::report
