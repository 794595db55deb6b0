#include "seamoon/data/sample.h"

#include <array>
#include <future>
#include <system_error>

#include "engine/io/text.h"
#include "engine/io/torch.h"
#include "seamoon/data/file_stems.h"

namespace seamoon {
namespace {

struct Field {
  const char* key;
  Tensor Sample::* tensor;
};

constexpr std::array<Field, 5> kFields{{{"emb", &Sample::embedding},
                                        {"coverage", &Sample::coverage},
                                        {"eigvals", &Sample::eigenvalues},
                                        {"eigvects", &Sample::eigenvectors},
                                        {"ref", &Sample::reference}}};

// Moves the value of `key`, if there is one, out of `map`.
template <class Map>
void take(Map& map, const char* key, typename Map::mapped_type& value) {
  if (auto entry = map.extract(key)) value = std::move(entry.mapped());
}

template <class Map>
void rename(Map& map, const char* from, const char* to) {
  if (auto entry = map.extract(from)) {
    require(map.emplace(to, std::move(entry.mapped())).second, "it has a second '{}' in 'data'",
            to);
  }
}

// From FASTA and PDB files the published code stores ProstT5's input, "<AA2fold> M K V", as the
// sequence, and a coverage of 1 for each character of that.
void undo_prompt(Sample& sample) {
  constexpr std::string_view kPrompt = "<AA2fold>";
  if (!sample.sequence.starts_with(kPrompt)) return;
  const bool covers_prompt = sample.coverage.shape() == Shape{std::ssize(sample.sequence)};
  std::erase(sample.sequence.erase(0, kPrompt.size()), ' ');
  if (covers_prompt) sample.coverage = sample.coverage.slice(0, std::ssize(sample.sequence));
}

void check_shapes(const Sample& sample) {
  const Tensor& embedding = sample.embedding;
  if (embedding.defined()) {
    if (embedding.rank() != 2 || sample.length() < 1 || embedding.extent(1) < 1) {
      fail("'emb' is {}; expected [residues + 2, width]", to_string(embedding.shape()));
    }
    require(is_floating(embedding.dtype()), "'emb' holds {}, not floating-point numbers",
            name_of(embedding.dtype()));
    require(sample.sequence.empty() || std::ssize(sample.sequence) == sample.length(),
            "'emb' has {} rows; {} residues and the two special tokens need {}",
            embedding.extent(0), sample.sequence.size(), sample.sequence.size() + 2);
  }
  const std::int64_t length = sample.length();
  require(length > 0, "it has neither an embedding nor a sequence");
  const auto expect = [&](const char* key, const Tensor& tensor, const Shape& shape) {
    if (tensor.defined() && tensor.shape() != shape) {
      fail("'{}' is {}; expected {} for {} residues", key, to_string(tensor.shape()),
           to_string(shape), length);
    }
  };
  const std::int64_t motions =
      sample.eigenvectors.rank() == 2 ? sample.eigenvectors.extent(1) : sample.eigenvalues.size();
  expect("coverage", sample.coverage, {length});
  expect("eigvects", sample.eigenvectors, {3 * length, motions});
  expect("eigvals", sample.eigenvalues, {motions});
  expect("ref", sample.reference, {3 * length});
}

void check_present_and_finite(const char* key, const Tensor& tensor, const char* meaning) {
  require(tensor.defined(), "it lacks '{}', {}", key, meaning);
  if (const auto at = find_non_finite(tensor)) {
    fail("'{}' has NaN or infinity in row {}", key, *at / (tensor.size() / tensor.extent(0)));
  }
}

void check_truth(const Sample& sample, int motions) {
  check_present_and_finite("eigvects", sample.eigenvectors, "the true motions");
  check_present_and_finite("coverage", sample.coverage, "the residues' weights");
  const int stored = sample.eigenvectors.extent(1);
  require(stored >= motions, "it has {} true motions, and {} are needed", stored, motions);
  const auto [least, most] = std::ranges::minmax(sample.coverage.values<const double>());
  require(least >= 0 && most > 0, "'coverage' must be 0 or more, and not 0 everywhere");
  const std::span<const double> vectors = sample.eigenvectors.values<const double>();
  for (int motion = 0; motion < motions; ++motion) {
    std::size_t at = motion;
    while (at < vectors.size() && vectors[at] == 0) at += stored;
    require(at < vectors.size(), "true motion {} is 0 everywhere", motion);
  }
}

void check_needs(const Sample& sample, const SampleNeeds& needs) {
  check_present_and_finite("emb", sample.embedding, "the embedding");
  require(needs.width == 0 || sample.embedding.extent(1) == needs.width,
          "the embedding's width is {}, and the network takes {} (Head.in_features)",
          sample.embedding.extent(1), needs.width);
  if (needs.true_motions > 0) check_truth(sample, needs.true_motions);
  if (needs.true_motions > 0 || needs.reference) {
    check_present_and_finite("ref", sample.reference, "the reference structure");
  }
}

Path file_of(const SampleFolder& samples, std::string_view stem, std::string_view extension) {
  return samples.folder / fmt::format("{}_{}_data{}", stem, samples.embedding_model, extension);
}

bool is_sample_of(const Path& path, std::string_view name) {
  try {
    std::error_code absent;
    return exists(path, absent) && read_tensor_file(path).metadata["name"] == name;
  } catch (const Error&) {
    return false;
  }
}

// The file of a name that could not be its own stem; empty if there is none. Nearly all are where
// the name alone puts them, also after a run that was stopped before it wrote `renamed.csv`.
Path renamed_file(const SampleFolder& samples, const std::string& name) {
  Path likely = file_of(samples, file_stems({name})[0], ".safetensors");
  if (is_sample_of(likely, name)) return likely;
  const std::string stem = samples.renamed_stem(name);
  return stem.empty() ? Path() : file_of(samples, stem, ".safetensors");
}

std::string other_model_hint(const SampleFolder& samples, std::string_view name) {
  for (const char* model : {"ProstT5", "ESM", "ESM3"}) {
    for (const char* extension : {".safetensors", ".pt"}) {
      std::error_code absent;
      if (!exists(file_of({samples.folder, model}, name, extension), absent)) continue;
      return fmt::format("; there is one for Model_Configuration.emb_model={}", model);
    }
  }
  return "";
}

}  // namespace

bool is_sample(const TensorFile& file) {
  return file.tensors.contains("emb") || file.tensors.contains("eigvects");
}

Sample to_sample(TensorFile file) {
  require(is_sample(file), "not a sample: it has no tensor 'emb'");
  Sample sample;
  // The published layout is `data: [(name, sequence, coverage)]`.
  rename(file.metadata, "data.0.0", "name");
  rename(file.metadata, "data.0.1", "sequence");
  rename(file.tensors, "data.0.2", "coverage");
  take(file.metadata, "name", sample.name);
  take(file.metadata, "sequence", sample.sequence);
  for (const auto& [key, member] : kFields) {
    Tensor& tensor = sample.*member;
    take(file.tensors, key, tensor);
    if (tensor.defined() && member != &Sample::embedding) tensor = tensor.to(DType::f64);
  }
  sample.extras = std::move(file);
  undo_prompt(sample);
  check_shapes(sample);
  return sample;
}

TensorFile to_tensor_file(const Sample& sample) {
  check_shapes(sample);
  TensorFile file = sample.extras;
  file.metadata["name"] = sample.name;
  file.metadata["sequence"] = sample.sequence;
  for (const auto& [key, member] : kFields) {
    if ((sample.*member).defined()) file.tensors[key] = sample.*member;
  }
  return file;
}

Sample read_sample(const Path& path) {
  TensorFile file = read_tensor_file(path);
  return about(path.string(), [&] { return to_sample(std::move(file)); });
}

void write_sample(const Path& path, const Sample& sample) {
  TensorFile file = about(path.string(), [&] { return to_tensor_file(sample); });
  if (tensor_format(path) == TensorFormat::safetensors) {
    write_tensor_file(path, file);
    return;
  }
  // The published code always reads a coverage, and stores ones where it knows none.
  const Tensor ones = Tensor::from(std::vector<double>(sample.length(), 1), {sample.length()});
  TorchRecord record{"data", {"", ""}, ones};
  take(file.metadata, "name", record.texts[0]);
  take(file.metadata, "sequence", record.texts[1]);
  take(file.tensors, "coverage", record.array);
  write_torch(path, file, {record});
}

StemFinder stem_finder(const Path& folder) {
  return [table = std::async(std::launch::deferred, read_renamings, folder).share()](
             const std::string& name) {
    const Renamings& renamings = table.get();
    const auto found = renamings.find(name);
    return found == renamings.end() ? std::string() : found->second;
  };
}

Path SampleFolder::path_of(std::string_view name) const {
  const Path relative = fmt::format("{}_", name);
  const bool leads_out = relative.is_absolute() || std::ranges::count(relative, Path("..")) > 0;
  Path ours = file_of(*this, name, ".safetensors"), published = file_of(*this, name, ".pt");
  std::error_code unreadable;
  if (!leads_out && exists(ours, unreadable)) return ours;
  if (!leads_out && exists(published, unreadable)) return published;
  Path renamed = renamed_file(*this, std::string(name));
  if (!renamed.empty()) return renamed;
  require(!leads_out, "{}: the name '{}' leads out of this folder", folder.string(), excerpt(name));
  return ours;
}

void SampleFolder::prefetch(std::string_view name, Wait wait) const {
  try {
    prefetch_file(path_of(name), wait);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): load() reports a bad name
  }
}

Sample SampleFolder::load(const std::string& name, const SampleNeeds& needs) const {
  const Path path = path_of(name);
  std::error_code error;
  if (!exists(path, error) && !error) {
    fail("{}: no such sample, nor a .pt file of that name{}", path.string(),
         other_model_hint(*this, name));
  }
  Sample sample = read_sample(path);
  // With true motions, the stored name is that of the collection's reference.
  const bool is_own_file = path == file_of(*this, name, path.extension().string());
  require(is_own_file || sample.eigenvectors.defined() || trimmed(sample.name) == trimmed(name),
          "{}: this is the sample of '{}', not of '{}'", path.string(), excerpt(sample.name),
          excerpt(name));
  sample.name = name;
  about(path.string(), [&] { check_needs(sample, needs); });
  return sample;
}

}  // namespace seamoon
