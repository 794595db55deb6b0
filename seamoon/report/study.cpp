#include "seamoon/report/study.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory_resource>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "engine/io/text.h"
#include "engine/io/titled_table.h"
#include "kernels/cpu/parallel.h"
#include "kernels/error.h"

namespace seamoon::report {
namespace {

using Row = TitledTable::Row;

constexpr int kMostMotions = 100;
constexpr int kLargestCount = 100'000'000;

// A spreadsheet takes 1.10.8 for a date and 3.40.50 for a time, and saves them so.
std::string_view topology_in(const Row& row) {
  const std::string_view text = row.text("topology");
  if (text.find_first_not_of("0123456789./:-") == text.npos && text.size() > 1 &&
      (text.starts_with('0') || text.find_first_of("/:-") != text.npos)) {
    fail("the topology '{}' has become a date or a time; import that column as text", text);
  }
  return text;
}

// Lists the failure, if the file cannot be read.
std::optional<TitledTable> open_table(const Path& path, const std::vector<std::string>& titles,
                                      std::vector<std::string>& failures) {
  try {
    return TitledTable(path, titles);
  } catch (const Error& error) {
    failures.emplace_back(error.what());
    return std::nullopt;
  }
}

// Numbers names in the order in which they first come.
struct Names {
  std::vector<std::string> list;
  std::unordered_map<std::string, int> numbers;

  int number_of(std::string_view name) {
    if (!list.empty() && list.back() == name) return static_cast<int>(list.size()) - 1;
    const auto [entry, is_new] = numbers.try_emplace(std::string(name), list.size());
    if (is_new) list.emplace_back(name);
    return entry->second;
  }
};

struct PairsFile {
  std::vector<std::string> names;
  std::vector<Pair> pairs;
  std::vector<std::string> failures;
};

PairsFile read_pairs(const Path& path) {
  PairsFile file;
  const auto table = open_table(path, {"prot", "pred", "gt", "err"}, file.failures);
  if (!table) return file;
  Names names;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<std::int64_t, double> seen(&memory);
  table->for_each(file.failures, [&](const Row& row) {
    const int prediction = row.whole("pred", 1, kMostMotions) - 1;
    const int truth = row.whole("gt", 1, kMostMotions) - 1;
    const double nsse = row.share("err");
    const int protein = names.number_of(row.text("prot"));
    // Proteins that follow one another get buckets that do.
    const std::int64_t key = (std::int64_t{prediction * kMostMotions + truth} << 32) + protein;
    const auto [entry, is_new] = seen.try_emplace(key, nsse);
    if (is_new) file.pairs.push_back({protein, prediction, truth, nsse});
    if (entry->second != nsse) {
      fail("this pair of {} came before, with err {}", excerpt(row.text("prot")), entry->second);
    }
  });
  file.names = std::move(names.list);
  return file;
}

class StudyReader {
 public:
  explicit StudyReader(const Request& request) {
    study.seed = request.seed;
    study.threads = request.threads;
    read_methods(request.pairs);
    for (const Method& method : study.methods) {
      const Path summary = method.source.path.parent_path() / "summary.csv";
      const bool all_known = std::ranges::all_of(method.pairs, [&](const Pair& pair) {
        return study.proteins[pair.protein].motions[pair.truth].axis_shares.has_value();
      });
      if (!all_known && method.source.path.filename() == "pairs.csv" && exists(summary)) {
        read_summary(summary);
      }
    }
    if (!request.splits.empty()) read_splits(request.splits);
    for (const Source& source : request.histories) read_history(source);
  }

  Study study;

 private:
  void read(const Path& path, const std::vector<std::string>& titles,
            const std::function<void(const Row&)>& read_row) {
    if (const auto table = open_table(path, titles, study.failures)) {
      study.files.push_back(path);
      table->for_each(study.failures, read_row);
    }
  }

  // For a table with a row a protein, named in the first column of `titles`.
  void read_proteins(const Path& path, const std::vector<std::string>& titles,
                     const std::function<void(const Row&, TestProtein&)>& read_row) {
    std::vector<bool> seen(study.proteins.size());
    read(path, titles, [&](const Row& row) {
      const auto found = numbers_.find(std::string(row.text(titles[0])));
      if (found == numbers_.end()) return;
      if (seen[found->second]) fail("{} came before", excerpt(found->first));
      TestProtein changed = study.proteins[found->second];
      read_row(row, changed);
      study.proteins[found->second] = std::move(changed);
      seen[found->second] = true;
    });
  }

  void read_methods(const std::vector<Source>& sources) {
    std::vector<PairsFile> files(sources.size());
    kernels::cpu::parallel_for(study.threads, std::ssize(sources), [&](std::int64_t i, int) {
      files[i] = read_pairs(sources[i].path);
    });
    Names all;
    const auto renumber = [](PairsFile& file, const std::vector<int>& numbers) {
      for (Pair& pair : file.pairs) pair.protein = numbers[pair.protein];
    };
    for (PairsFile& file : files) {
      std::vector<int> numbers(file.names.size());
      std::ranges::transform(file.names, numbers.begin(), std::bind_front(&Names::number_of, &all));
      renumber(file, numbers);
    }
    // Sorted, so that no result depends on the order of rows.
    std::vector<int> order(all.list.size()), places(all.list.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int n) -> std::string_view { return all.list[n]; });
    study.proteins.reserve(order.size());
    for (const int n : order) {
      places[n] = static_cast<int>(study.proteins.size());
      study.proteins.push_back({std::move(all.list[n])});
    }
    numbers_ = std::move(all.numbers);
    for (auto& [name, number] : numbers_) number = places[number];
    for (PairsFile& file : files) renumber(file, places);
    for (std::size_t i = 0; i < files.size(); ++i) add_method(sources[i], std::move(files[i]));
  }

  void add_method(const Source& source, PairsFile file) {
    study.failures.insert(study.failures.end(), file.failures.begin(), file.failures.end());
    if (file.pairs.empty()) return;
    Method method{source, std::move(file.pairs), {}};
    std::ranges::sort(method.pairs, {}, [](const Pair& pair) {
      return std::tuple(pair.protein, pair.nsse, pair.truth, pair.prediction);
    });
    for (const Pair& pair : method.pairs) {
      if (method.best.empty() || method.best.back().protein != pair.protein) {
        method.best.push_back(pair);
      }
      motion_of(study.proteins[pair.protein], pair.truth);
    }
    study.methods.push_back(std::move(method));
    study.files.push_back(source.path);
  }

  static TrueMotion& motion_of(TestProtein& protein, std::size_t truth) {
    if (protein.motions.size() <= truth) protein.motions.resize(truth + 1);
    return protein.motions[truth];
  }

  // Of two tables that give the same fact, the first counts.
  static void learn(double& fact, double value) { fact = std::isnan(fact) ? value : fact; }

  static void learn_length(const Row& row, std::string_view title, TestProtein& protein) {
    if (protein.length == 0 && row.has(title)) protein.length = row.whole(title, 1, kLargestCount);
  }

  void read_summary(const Path& path) {
    read_proteins(path, {"name", "length"}, [](const Row& row, TestProtein& protein) {
      learn_length(row, "length", protein);
      for (int l = 0; l < kMostMotions; ++l) {
        const auto title = [&](const char* fact) { return fmt::format("true_{}_{}", fact, l); };
        if (!row.has(title("collectivity"))) break;
        TrueMotion& motion = motion_of(protein, l);
        learn(motion.collectivity, row.share(title("collectivity")));
        if (motion.axis_shares || !row.has(title("major_axis"))) continue;
        const double major = row.share(title("major_axis")), minor = row.share(title("minor_axis"));
        motion.axis_shares = {major, std::max(0.0, 1 - major - minor), minor};
      }
    });
  }

  void read_splits(const Path& folder) {
    const Path similarities = folder / "stats_test.csv", collectivities = folder / "coll_test.csv";
    const Path domains = folder / "cath_test_all.csv";
    const Path counts = folder / "cath_train_topol_stats.csv";
    if (exists(similarities)) read_similarities(similarities);
    if (exists(collectivities)) read_collectivities(collectivities);
    if (exists(domains)) read_domains(domains);
    if (exists(counts)) read_training_counts(counts);
    if (!exists(similarities) && !exists(collectivities) && !exists(domains)) {
      study.failures.push_back(
          fmt::format("{}: it holds none of stats_test.csv, coll_test.csv and cath_test_all.csv",
                      folder.string()));
    }
  }

  void read_similarities(const Path& path) {
    read_proteins(path, {"name_file", "id", "tm"}, [](const Row& row, TestProtein& protein) {
      if (row.has("id")) protein.identity = row.share("id");
      if (row.has("tm")) protein.tm_score = row.share("tm");
      learn_length(row, "ref_len", protein);
    });
  }

  void read_collectivities(const Path& path) {
    read_proteins(path, {"prot", "gt1"}, [](const Row& row, TestProtein& protein) {
      for (int l = 0; l < kMostMotions; ++l) {
        const std::string title = fmt::format("gt{}", l + 1);
        if (!row.has(title)) break;
        learn(motion_of(protein, l).collectivity, row.share(title));
      }
    });
  }

  void read_domains(const Path& path) {
    read(path, {"prot", "topology"}, [&](const Row& row) {
      const auto found = numbers_.find(std::string(row.text("prot")));
      if (found != numbers_.end() && row.has("topology")) {
        study.proteins[found->second].topologies.emplace_back(topology_in(row));
      }
    });
  }

  void read_training_counts(const Path& path) {
    read(path, {"topology", "nb"}, [&](const Row& row) {
      const int count = row.whole("nb", 0, kLargestCount);
      require(study.training_counts.emplace(topology_in(row), count).second, "{} came before",
              excerpt(row.text("topology")));
    });
  }

  void read_history(const Source& source) {
    Run run{source, {}};
    read(source.path, {"epoch", "train_loss", "validation_loss"}, [&](const Row& row) {
      const auto if_any = [&](const char* title) {
        return row.has(title) ? row.number(title) : kUnknown;
      };
      const Epoch epoch{row.number("train_loss"), row.number("validation_loss"),
                        if_any("learning_rate"), if_any("seconds"), if_any("residues_per_second")};
      const int number = row.whole("epoch", 0, kLargestCount);
      require(run.epochs.emplace(number, epoch).second, "epoch {} came before", number);
    });
    if (!run.epochs.empty()) study.runs.push_back(std::move(run));
  }

  std::unordered_map<std::string, int> numbers_;  // places in `study.proteins`
};

void check_labels(const std::vector<Source>& sources, const char* kind) {
  require(sources.size() <= kMostSources, "a report takes up to {} {}, not {}", kMostSources, kind,
          sources.size());
  std::unordered_set<std::string_view> labels;
  for (const Source& source : sources) {
    require(labels.insert(source.label).second,
            "two {} are labelled '{}'; give each as LABEL=PATH, with its own label", kind,
            excerpt(source.label));
  }
}

}  // namespace

Study read_study(const Request& request) {
  check_labels(request.pairs, "methods");
  check_labels(request.histories, "runs");
  return std::move(StudyReader(request).study);
}

}  // namespace seamoon::report
