// How often each method succeeds: in all and by subset, at every threshold, and in samples.

#include <algorithm>

#include "seamoon/evaluate/scores.h"
#include "seamoon/report/plot.h"
#include "seamoon/report/section.h"

namespace seamoon::report {
namespace {

struct Subset {
  const char* name;
  const char* title;
  const char* rule;
  bool (*holds)(const TestProtein&);
};

constexpr Subset kSubsets[] = {
    {"all", "All", "every protein", [](const TestProtein&) { return true; }},
    {"easy", "Easy", "identity ≥ 0.7", [](const TestProtein& p) { return p.identity >= 0.7; }},
    {"intermediate", "Intermediate", "identity ≤ 0.3, TM ≥ 0.7",
     [](const TestProtein& p) { return p.identity <= 0.3 && p.tm_score >= 0.7; }},
    {"difficult", "Difficult", "identity ≤ 0.3, TM ≤ 0.5",
     [](const TestProtein& p) { return p.identity <= 0.3 && p.tm_score <= 0.5; }}};

std::ptrdiff_t without_similarity(const Study& study) {
  return std::ranges::count_if(study.proteins,
                               [](const TestProtein& p) { return std::isnan(p.identity); });
}

std::span<const Subset> known_subsets(const Study& study) {
  const std::span<const Subset> all(kSubsets);
  return without_similarity(study) == std::ssize(study.proteins) ? all.first(1) : all;
}

// Each protein's best, ascending.
std::vector<double> errors_of(const Study& study, const Method& method, const Subset& subset) {
  std::vector<double> errors;
  for (const Pair& pair : method.best) {
    if (subset.holds(study.proteins[pair.protein])) errors.push_back(pair.nsse);
  }
  std::ranges::sort(errors);
  return errors;
}

double count_below(const std::vector<double>& errors, double threshold) {
  return std::ranges::lower_bound(errors, threshold) - errors.begin();
}

Csv protein_table(const Study& study) {
  Csv table("proteins.csv", "method,prot,subset,pred,gt,best_nsse,gt_collectivity");
  for (const Method& method : study.methods) {
    for (const Pair& pair : method.best) {
      const TestProtein& protein = study.proteins[pair.protein];
      const char* subset = "";
      for (const Subset& part : std::span(kSubsets).subspan(1)) {
        if (part.holds(protein)) subset = part.name;
      }
      table.add(method.source.label, protein.name, subset, pair.prediction + 1, pair.truth + 1,
                pair.nsse, protein.motions[pair.truth].collectivity);
    }
  }
  return table;
}

std::vector<Html> gaps_in_subsets(const Study& study) {
  std::vector<Html> gaps;
  const Html remedy = html(
      "Give <code>--splits</code> a folder whose <code>stats_test.csv</code> has "
      "<code>name_file</code>, and the <code>id</code> and <code>tm</code> of the closest training "
      "protein. The authors' <code>utils/splits</code> has it for the paper's test set.");
  if (known_subsets(study).size() == 1) {
    gaps.push_back(html("The easy, intermediate and difficult subsets. {}", remedy));
  } else if (const auto unknown = without_similarity(study); unknown > 0) {
    gaps.push_back(html("The subsets lack {} of {} proteins. {}", grouped(unknown),
                        grouped(study.proteins.size()), remedy));
  }
  for (const Method& method : study.methods) {
    if (method.best.size() == study.proteins.size()) continue;
    gaps.push_back(html(
        "“{}” has no score for {} of {} proteins. Its rates are over the rest, and two methods are "
        "compared on the proteins that both have. Evaluate all on one list to compare the rates.",
        method.source.label, grouped(study.proteins.size() - method.best.size()),
        grouped(study.proteins.size())));
  }
  return gaps;
}

}  // namespace

Section success_section(const Study& study) {
  Csv counts("success.csv", "method,all,easy,intermediate,difficult");
  Csv rates("rates.csv", "method,subset,proteins,successes,rate,mean_nsse,median_nsse");
  const std::span<const Subset> subsets = known_subsets(study);
  Html head, rows;
  for (const Subset& subset : subsets) {
    head += html("<th>{}<small>{}</small></th>", subset.title, subset.rule);
  }
  head += html(R"(<th class="number">Best NSSE<small>mean, median</small></th>)");
  for (std::size_t m = 0; m < study.methods.size(); ++m) {
    const Method& method = study.methods[m];
    std::vector<double> successes(std::size(kSubsets), kUnknown);
    Html cells, averages;
    for (std::size_t s = 0; s < subsets.size(); ++s) {
      const std::vector<double> errors = errors_of(study, method, subsets[s]);
      successes[s] = count_below(errors, kSuccessNsse);
      const double rate = ratio(successes[s], errors.size()), median = quantile(errors, 0.5);
      rates.add(method.source.label, subsets[s].name, errors.size(), successes[s], rate,
                mean(errors), median);
      cells += html(R"(<td><p class="over"><span><b>{}</b> <small>of {}</small></span> {}</p>)"
                    R"(<div class="track">{}</div></td>)",
                    grouped(successes[s]), grouped(errors.size()), percent(rate), bar(0, rate));
      if (s == 0) averages = html("{}, {}", decimal(mean(errors)), decimal(median));
    }
    counts.add(method.source.label, successes[0], successes[1], successes[2], successes[3]);
    rows +=
        row_of(m, method.source.label, html(R"({}<td class="number">{}</td>)", cells, averages));
  }

  Section section{"success", "Successes", {}, {counts, rates, protein_table(study)}};
  if (study.methods.empty()) return section;
  section.left_out = gaps_in_subsets(study);
  section.body = html(
      "<p>A protein is a success if a prediction matches a true motion with a normalised sum of "
      "squared errors (NSSE) below {}. An NSSE of 0 is perfect.{}</p>{}",
      kSuccessNsse,
      subsets.size() > 1
          ? " The subsets go by sequence identity and TM-score with the closest training protein."
          : "",
      table_of("Method", head, rows));
  return section;
}

Section cumulative_section(const Study& study) {
  constexpr int kSteps = 100;
  Csv table("cumulative.csv", "method,subset,nsse_below,proteins,share");
  Html figures;
  for (const Subset& subset : known_subsets(study)) {
    Plot plot({"Best NSSE", 0, 1}, {"Proteins below it, %", 0, 100});
    plot.line(std::vector<Point>{{kSuccessNsse, 0}, {kSuccessNsse, 100}}, "guide", "Success");
    bool is_empty = true;
    for (std::size_t m = 0; m < study.methods.size(); ++m) {
      const std::string& label = study.methods[m].source.label;
      const std::vector<double> errors = errors_of(study, study.methods[m], subset);
      if (errors.empty()) continue;
      std::vector<Point> curve;
      for (int step = 0; step <= kSteps; ++step) {
        const double threshold = ratio(step, kSteps), count = count_below(errors, threshold);
        table.add(label, subset.name, threshold, count, ratio(count, errors.size()));
        curve.push_back({threshold, 100 * ratio(count, errors.size())});
      }
      plot.line(curve, series_class(m), label);
      is_empty = false;
    }
    if (!is_empty) figures += plot.figure(html("{} <small>{}</small>", subset.title, subset.rule));
  }
  Section section{"cumulative", "Cumulative NSSE", {}, {table}};
  if (!table.has_rows) return section;
  section.body = html(
      "<p>Higher is better. The dashed line marks success. Point at a label to pick out its "
      R"(curve.</p>{}<div class="halves">{}</div>)",
      legend_of(study.methods), figures);
  return section;
}

Section bootstrap_section(const Study& study) {
  constexpr double kThresholds[] = {0.2, 0.4, kSuccessNsse};
  Csv table("bootstrap.csv", "method,nsse_below,sample_size,rate,mean,q2.5,q25,q75,q97.5");
  std::vector<Bootstrap> results;  // [method][threshold]
  double highest = 0.1;
  for (const Method& method : study.methods) {
    const std::vector<double> errors = errors_of(study, method, kSubsets[0]);
    for (int t = 0; const Bootstrap& b : bootstrap_shares(errors, kThresholds, study.seed)) {
      const double threshold = kThresholds[t++];
      results.push_back(b);
      table.add(method.source.label, threshold, b.sample_size,
                ratio(count_below(errors, threshold), errors.size()), b.mean, b.low_95,
                b.low_quartile, b.high_quartile, b.high_95);
      highest = std::max(highest, b.high_95);
    }
  }
  Section section{"bootstrap", "Bootstrap", {}, {table}};
  if (!table.has_rows) return section;

  const double full = std::ceil(10 * highest) / 10;
  Html head, rows;
  for (const double threshold : kThresholds) {
    head += html("<th>NSSE below {}<small>mean and 95% range, on a scale to {:.0f}%</small></th>",
                 threshold, 100 * full);
  }
  head += html(R"(<th class="number">Sample<small>proteins</small></th>)");
  for (std::size_t m = 0; m < study.methods.size(); ++m) {
    const auto own = std::span(results).subspan(m * std::size(kThresholds), std::size(kThresholds));
    Html cells;
    for (const Bootstrap& b : own) {
      cells += html(R"(<td><p class="over"><b>{}</b> <small>{} to {}</small></p>)"
                    R"(<div class="track tall">{}{}{}</div></td>)",
                    percent(b.mean), percent(b.low_95), percent(b.high_95),
                    bar(b.low_95 / full, b.high_95 / full, "whisker"),
                    bar(b.low_quartile / full, b.high_quartile / full),
                    bar(b.mean / full, b.mean / full, "tick"));
    }
    cells += html(R"(<td class="number">{}</td>)", grouped(own[0].sample_size));
    rows += row_of(m, study.methods[m].source.label, cells);
  }
  section.body = html(
      "<p>The share of proteins below a threshold, in {} samples of N<sup>2/3</sup> of the N "
      "proteins, drawn with replacement. The tick is the mean, the box the interquartile range and "
      "the line the 95% range. The ranges are those of so small a test set, and wider than the "
      "whole set's.</p>{}",
      grouped(kBootstrapSamples), table_of("Method", head, rows));
  return section;
}

}  // namespace seamoon::report
