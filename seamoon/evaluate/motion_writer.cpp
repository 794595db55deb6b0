#include <cstring>
#include <mutex>
#include <optional>

#include "engine/io/safetensors.h"
#include "engine/io/stored.h"
#include "seamoon/data/sharing.h"
#include "seamoon/evaluate/output.h"
#include "seamoon/evaluate/results.h"

namespace seamoon {
namespace {

class TextWriter : public ResultWriter {
 public:
  explicit TextWriter(const ResultOptions& options)
      : files_(options, kInferenceLedger), torque_(options.torque) {}

  void add(std::size_t index, const Sample& sample, const Tensor& motions) override {
    check_prediction(sample, motions);
    std::vector<VectorField> fields = to_fields(motions);
    if (torque_) fields = oriented_motions(sample, fields);
    std::vector<Ledger::File> files;
    for (std::size_t k = 0; k < fields.size(); ++k) {
      const std::string label = torque_ ? oriented_label(k) : std::to_string(k);
      files.push_back(files_.file_of(index, fmt::format("mode_{}.txt", label), fields[k]));
    }
    ledger().write(files);
  }

  void finish() override { files_.finish(); }
  [[nodiscard]] const Ledger& ledger() const override { return files_.ledger(); }

 private:
  ProteinFiles files_;
  bool torque_;
};

// fp32 [K, 4, L, 3].
Tensor oriented_tensor(const Sample& sample, const Tensor& motions) {
  Tensor tensor = Tensor::empty({motions.extent(0), kOrientations, sample.length(), 3}, DType::f32);
  auto* out = tensor.data<float>();
  for (const VectorField& motion : oriented_motions(sample, to_fields(motions))) {
    for (const double value : flat(motion)) *out++ = static_cast<float>(value);
  }
  return tensor;
}

// The header comes first and needs every shape, so the values wait in a file of their own.
class SafetensorsWriter : public ResultWriter {
 public:
  explicit SafetensorsWriter(const ResultOptions& options)
      : options_(options),
        path_(options.folder / "motions.safetensors"),
        ledger_(options.folder, kInferenceLedger, options.source),
        waiting_values_(path_),
        waiting_(options.names.size()) {
    ledger_.require_free(path_);
  }

  void add(std::size_t index, const Sample& sample, const Tensor& motions) override {
    check_prediction(sample, motions);
    check_tensor_name(options_.names.at(index));
    const Tensor tensor = options_.torque ? oriented_tensor(sample, motions) : motions;
    const std::scoped_lock lock(mutex_);
    const std::size_t offset = waiting_values_.size();
    waiting_values_.append(bytes_of(tensor));
    waiting_[index] = {tensor.shape(), offset, tensor.bytes()};
  }

  void finish() override {
    if (options_.ranks.is_first()) {
      ledger_.write_with(path_, [&](const Path& path) { pool_into(path); });
    } else {
      pool_into({});
    }
  }

  [[nodiscard]] const Ledger& ledger() const override { return ledger_; }

 private:
  // Collective. Only the first rank writes.
  void pool_into(const Path& path) const {
    const std::vector<TensorEntry> entries = pooled_entries();
    std::optional<PendingFile> file;
    if (options_.ranks.is_first()) file.emplace(path).append(safetensors_header(entries));
    constexpr std::size_t kProteinsAtOnce = 256;
    for (std::size_t first = 0; first < waiting_.size(); first += kProteinsAtOnce) {
      std::vector<std::string> values(std::min(kProteinsAtOnce, waiting_.size() - first));
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = waiting_values_.read(waiting_[first + i].offset, waiting_[first + i].bytes);
      }
      pool(values, options_.ranks);
      if (!file) continue;
      for (const std::string& tensor : values) file->append(tensor);
    }
    if (file) file->commit();
  }

  struct Waiting {
    Shape shape;
    std::size_t offset = 0;
    std::size_t bytes = 0;  // 0 until the protein has come
  };

  [[nodiscard]] std::vector<TensorEntry> pooled_entries() const {
    constexpr std::size_t kExtent = sizeof(Shape::value_type);
    std::vector<std::string> shapes(waiting_.size());
    std::ranges::transform(waiting_, shapes.begin(), [](const Waiting& tensor) {
      const auto* bytes = reinterpret_cast<const char*>(tensor.shape.data());
      return std::string(bytes, bytes + tensor.shape.size() * kExtent);
    });
    pool(shapes, options_.ranks);
    std::vector<TensorEntry> entries;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].empty()) continue;
      entries.push_back({options_.names[i], Shape(shapes[i].size() / kExtent)});
      std::memcpy(entries.back().shape.data(), shapes[i].data(), shapes[i].size());
    }
    return entries;
  }

  ResultOptions options_;
  Path path_;
  Ledger ledger_;
  std::mutex mutex_;
  PendingFile waiting_values_;
  std::vector<Waiting> waiting_;
};

}  // namespace

std::unique_ptr<ResultWriter> motion_writer(const ResultOptions& options, MotionFormat format) {
  if (format == MotionFormat::text) return std::make_unique<TextWriter>(options);
  make_directories(options.folder);
  return std::make_unique<SafetensorsWriter>(options);
}

}  // namespace seamoon
