#include "seamoon/train/dataset.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/cpu/parallel.h"
#include "seamoon/data/embedding_table.h"

namespace seamoon {
namespace {

using kernels::cpu::parallel_for;

// Long enough for reading to run at full speed. A pass waits for its first window.
constexpr std::size_t kWindowBytes = std::size_t{64} << 20U;

// Leaves room for the network and its steps.
std::size_t spare_bytes(const Device& device) {
  const std::size_t free = device.backend().free_bytes();
  return free - std::min(free / 2, std::max(free / 10, std::size_t{1} << 30U));
}

}  // namespace

Dataset::Dataset(std::vector<std::string> names, const Options& options, const Device& device)
    : names_(std::move(names)),
      folder_{options.config.data.samples, options.config.model.embedding_model},
      model_(options.config.model),
      device_(device),
      loader_(device.new_stream()),
      lengths_(names_.size()) {
  const DType type = survey(options.precision);
  std::vector<int> longest = lengths_;
  std::ranges::sort(longest, std::greater{});
  longest.resize(std::min<std::size_t>(longest.size(), options.config.training.batch_size));
  for (const int length : longest) most_rows_ += length + 2 * kSpecialRows;

  const std::size_t row_bytes = Tables::bytes_per_row(model_, type);
  const std::size_t room =
      (options.most_bytes > 0 ? options.most_bytes : spare_bytes(device)) / row_bytes;
  const std::size_t rows = residues() + 2 * kSpecialRows * names_.size();
  const auto window =
      std::max<std::size_t>(most_rows_, std::min(kWindowBytes / row_bytes, room / 2));
  if (rows > std::min<std::size_t>(room, std::numeric_limits<int>::max()) && rows > 2 * window) {
    window_rows_ = static_cast<int>(window);
  }
  tables_ =
      Tables::empty(static_cast<std::int64_t>(streams() ? 2 * window : rows), model_, type, device);
  staging_rows_ = static_cast<int>(std::min(window, rows));
  if (device.is_gpu())
    staging_ = Tables::empty(staging_rows_, model_, type, device, Tables::Place::staging);
  check_and_load();
  if (!streams()) staging_ = {};
}

std::int64_t Dataset::residues() const {
  return std::reduce(lengths_.begin(), lengths_.end(), std::int64_t{0});
}

std::size_t Dataset::bytes() const {
  return tables_.embeddings.bytes() + tables_.motions.bytes() + tables_.sites.bytes();
}

// Finds the lengths and the type of the table, from the files' headers alone.
DType Dataset::survey(DType precision) {
  std::vector<DType> types(names_.size());
  parallel_for(device_.info().threads, std::ssize(names_),
               [&](std::int64_t protein, int /*thread*/) {
                 try {
                   const Sample sample = read_sample(folder_.path_of(names_[protein]));
                   lengths_[protein] = sample.length();
                   types[protein] = sample.embedding.dtype();
                 } catch (const Error&) {
                   lengths_[protein] = 0;  // check_and_load() reports why
                 }
               });
  return embedding_table_type(types, precision);
}

Sample Dataset::load(int protein) const {
  Sample sample = folder_.load(names_[protein], {model_.embedding_width, model_.motions});
  require(sample.length() == lengths_[protein], "{}: the file changed during training",
          folder_.path_of(names_[protein]).string());
  return sample;
}

// When streaming, this fills the first window over and over, only to check the files.
void Dataset::check_and_load() {
  std::vector<std::string> failures(names_.size());
  int table_row = 0;
  for (int next = 0; next < std::ssize(names_);) {
    Proteins part;
    int rows = 0;
    for (; next < std::ssize(names_) && rows + rows_of(next) <= staging_rows_;
         rows += rows_of(next++)) {
      part.push_back(next);
      table_rows_.push_back(table_row + rows);
    }
    for (const int protein : part) folder_.prefetch(names_[protein]);
    upload(part, table_row, [] {}, &failures);
    if (!streams()) table_row += rows;
  }
  std::ranges::copy_if(failures, std::back_inserter(problems_),
                       [](auto& text) { return !text.empty(); });
}

void Dataset::upload(const Proteins& proteins, std::int64_t first_row,
                     const std::function<void()>& tables_free,
                     std::vector<std::string>* failures) const {
  std::vector<std::int64_t> starts{0};
  for (const int protein : proteins) starts.push_back(starts.back() + rows_of(protein));
  const Tables target = tables_.slice(first_row, starts.back()).on(loader_);
  const Tables host = device_.is_gpu() ? staging_.slice(0, starts.back()) : target;
  parallel_for(device_.info().threads, std::ssize(proteins), [&](std::int64_t i, int /*thread*/) {
    try {
      host.slice(starts[i], rows_of(proteins[i])).fill(load(proteins[i]), model_.motions);
    } catch (const Error& error) {
      if (failures == nullptr) throw;
      (*failures)[proteins[i]] = error.what();
    }
  });
  if (!device_.is_gpu()) return;
  tables_free();
  target.copy_from(host);
  loader_.synchronize();
}

std::vector<Batch> Dataset::begin(const std::vector<Proteins>& batches, int gap) {
  // These wait for what a failed pass has left running.
  prefetching_.clear();
  loading_ = {};
  windows_.clear();
  next_window_ = 0;
  std::vector<Batch> placed;
  int used = 0;
  for (const Proteins& proteins : batches) {
    int rows = 0;
    for (const int protein : proteins) rows += rows_of(protein);
    require(rows <= most_rows_, "a batch is larger than the data set was made for");
    if (streams() && (windows_.empty() || used + rows > window_rows_)) {
      windows_.push_back({placed.size(), {}});
      used = 0;
    }
    Batch& batch = placed.emplace_back(gap);
    for (const int protein : proteins) {
      const int window_start = static_cast<int>((windows_.size() + 1) % 2) * window_rows_;
      batch.add(rows_of(protein), streams() ? window_start + used : table_rows_[protein], protein);
      if (!streams()) continue;
      windows_.back().proteins.push_back(protein);
      used += rows_of(protein);
    }
  }
  start_window(0);
  return placed;
}

void Dataset::await(std::size_t batch) {
  if (next_window_ == windows_.size() || windows_[next_window_].first_batch != batch) return;
  loading_.get();
  start_window(++next_window_);
}

// The half that it overwrites is in use until all that has been queued so far is done.
void Dataset::start_window(std::size_t window) {
  if (window >= windows_.size()) return;
  const Proteins& proteins = windows_[window].proteins;
  // These threads sleep while the disk works, and are enough to keep it busy.
  constexpr std::size_t kReaders = 4;
  prefetching_.clear();
  for (std::size_t first = 0; first < kReaders; ++first) {
    prefetching_.push_back(std::async(std::launch::async, [this, &proteins, first] {
      for (std::size_t i = first; i < proteins.size(); i += kReaders)
        folder_.prefetch(names_[proteins[i]], Wait::yes);
    }));
  }
  // On the CPU a busy loader would hold up the steps' threads at their barriers. There only the
  // disk works ahead, and those same threads fill the window when it is needed.
  const auto policy = device_.is_gpu() ? std::launch::async : std::launch::deferred;
  loading_ = std::async(policy, [=, this, &proteins, tables_free = device_.backend().mark()] {
    upload(proteins, static_cast<std::int64_t>(window % 2) * window_rows_, tables_free, nullptr);
  });
}

}  // namespace seamoon
