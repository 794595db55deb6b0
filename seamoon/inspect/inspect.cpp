#include "seamoon/inspect/inspect.h"

#include <fmt/ranges.h>

#include <set>

#include "engine/io/array_formats.h"
#include "engine/io/hdf5.h"
#include "engine/io/json.h"
#include "engine/io/npy.h"
#include "engine/io/text.h"
#include "engine/io/titled_table.h"
#include "engine/tuning.h"
#include "seamoon/data/collection.h"
#include "seamoon/data/name_list.h"
#include "seamoon/data/sample.h"
#include "seamoon/data/sample_file_name.h"
#include "seamoon/language/architecture.h"
#include "seamoon/model/weights.h"
#include "seamoon/proteins/formats.h"
#include "seamoon/train/sweep_file.h"

namespace seamoon {
namespace {

std::string tensor_lines(const TensorMap& tensors) {
  std::size_t widest = 0;
  for (const auto& [name, tensor] : tensors) widest = std::max(widest, excerpt(name).size());
  std::string lines;
  for (const auto& [name, tensor] : tensors) {
    lines += fmt::format("  {:{}}  {:5}  {}", excerpt(name), widest, name_of(tensor.dtype()),
                         to_string(tensor.shape()));
    if (const auto at = find_non_finite(tensor))
      lines += fmt::format("  NaN or infinity at element {}", *at);
    lines += '\n';
  }
  return lines;
}

std::string metadata_lines(const Metadata& metadata) {
  std::string lines;
  for (const auto& [key, value] : metadata)
    lines += fmt::format("  {}: {}\n", excerpt(key), excerpt(value));
  return lines;
}

std::string describe_sample(const Sample& sample) {
  const TensorFile file = to_tensor_file(sample);
  const int motions = sample.eigenvectors.defined() ? sample.eigenvectors.extent(1) : 0;
  return fmt::format("sample of {} residues, with {} true motions\n", sample.length(), motions) +
         metadata_lines(file.metadata) + tensor_lines(file.tensors);
}

std::string describe_tensors(TensorFile file) {
  if (is_sample(file)) return describe_sample(to_sample(std::move(file)));
  std::int64_t values = 0;
  for (const auto& [name, tensor] : file.tensors) values += tensor.size();
  const std::optional<Config> config = take_config(file.metadata);
  const bool weights = file.tensors.contains("conv_layers.0.weight");
  return fmt::format("{}{} tensors of {} values in all\n", weights ? "weights, " : "",
                     file.tensors.size(), values) +
         metadata_lines(file.metadata) + tensor_lines(file.tensors) +
         (config ? "configuration:\n" + to_json(*config) : "");
}

std::string listing(std::string_view kind, std::string_view counted,
                    const std::vector<std::string>& names) {
  std::string lines = fmt::format("{} of {} {}\n", kind, names.size(), counted);
  for (const std::string& name : names) lines += fmt::format("  {}\n", name);
  return lines;
}

std::string describe_hdf5(const Path& path) {
  const Hdf5File file(path);
  std::vector<std::string> names = about(path.string(), [&] { return file.names(); });
  for (std::string& name : names) name = excerpt(name);
  return listing("HDF5 file", "datasets and groups", names);
}

std::string describe_encoder(const Path& folder) {
  const language::Architecture sizes = language::read_architecture(folder);
  return fmt::format("language model {}, of {} blocks, {} wide\n", name_of(sizes.family),
                     sizes.blocks, sizes.width);
}

std::string describe_json(const Path& path) {
  const std::string text = read_text(path);
  const auto root = about(path.string(), [&] { return parse_json(text); });
  if (root.contains("model_type") && path.filename() == "config.json")
    return describe_encoder(path.parent_path());
  if (root.contains("card")) {
    const auto tuning = read_tuning(path);
    return fmt::format("tuning table of {} entries, for {}\n", tuning.entries.size(),
                       excerpt(tuning.card));
  }
  if (!root.contains("configurations"))
    return "configuration, with defaults filled in\n" + to_json(read_config(path));
  std::vector<std::string> runs;
  for (const SweepRun& run : read_sweep(path)) runs.push_back(run.folder());
  return listing("sweep", "runs", runs);
}

std::string describe_collection_array(const Path& path) {
  const Tensor array = read_collection_array(path);
  return fmt::format("a collection's {}, of {} members in {} columns\n",
                     array.rank() == 2 ? "mask" : "coordinates", array.extent(0), array.extent(1));
}

// Any table serves as a list, but a run's history has no names.
std::string describe_table(const Path& path) {
  if (path.filename() != "history.csv") return listing("list", "names", read_name_list(path));
  std::size_t epochs = 0;
  std::vector<std::string> never;
  TitledTable(path, {"epoch", "train_loss"}).for_each(never, [&](const auto&) { ++epochs; });
  return fmt::format("training history of {} epochs\n", epochs);
}

// None in a folder that other commands would read proteins from.
std::vector<Path> samples_in(const Path& path) {
  std::error_code unreadable;
  std::vector<Path> files = is_directory(path, unreadable) ? files_in(path) : std::vector<Path>{};
  const auto has_proteins = [](const Path& file) {
    return reader_by_extension(file) != nullptr && file.filename() != "renamed.csv";
  };
  if (std::ranges::any_of(files, has_proteins)) return {};
  std::erase_if(files, [](const Path& file) {
    return !find_tensor_format(file) || name_and_model(file).model.empty();
  });
  return files;
}

Protein protein_of_sample(const Path& path) {
  const Sample sample = read_sample(path);
  require(!sample.sequence.empty(), "{}: the sample stores no sequence", path.string());
  // With true motions, the stored name is the reference's, and lists name the sample by its file.
  const auto [name, model] = name_and_model(path);
  const bool by_file = sample.name.empty() || (sample.eigenvectors.defined() && !model.empty());
  return {by_file ? name : sample.name, sample.sequence, path};
}

bool holds_proteins(const Path& path) {
  std::error_code unreadable;
  if (is_directory(path, unreadable)) return true;
  const FormatReader reader = reader_by_extension(path);
  if (reader != nullptr && reader != read_sequence_table) return true;
  if (!is_regular_file(path, unreadable)) return false;  // a pipe can be read only once
  const std::string text = read_text(path);
  return about(path.string(), [&] { return reader_by_content(text) != nullptr; });
}

Description describe_proteins(const ProteinRecords& records) {
  std::string lines = fmt::format("{} proteins\n", records.proteins.size());
  for (const Protein& protein : records.proteins) {
    lines += fmt::format("  {}: {} residues{}\n", excerpt(protein.name), protein.sequence.size(),
                         protein.structure ? ", with a structure" : "");
  }
  return {lines, records.failures};
}

}  // namespace

Description describe_file(const Path& path) {
  if (find_tensor_format(path)) {
    TensorFile file = read_tensor_file(path);
    return {about(path.string(), [&] { return describe_tensors(std::move(file)); })};
  }
  if (is_npy(path)) return {"array\n" + tensor_lines({{"values", read_npy(path)}})};
  if (is_hdf5(path)) return {describe_hdf5(path)};
  if (is_collection_array(path)) return {describe_collection_array(path)};
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return {describe_json(path)};
  if (std::error_code unreadable; exists(path / "config.json", unreadable)) {
    if (read_text(path / "config.json").find("\"model_type\"") != std::string::npos)
      return {describe_encoder(path)};
  }
  if (holds_proteins(path)) return describe_proteins(records_of_file(path));
  for (const char* list : {"", ".txt", ".csv", ".tsv", ".list", ".lst"}) {
    if (extension == list) return {describe_table(path)};
  }
  fail(
      "{}: expected tensors (.pt, .safetensors, .npy, .h5), proteins (.fasta, .csv, .pdb, .cif), a "
      "configuration or sweep (.json), a collection (.bin) or a list (.txt, .csv, .tsv)",
      path.string());
}

ProteinRecords records_of_file(const Path& path) {
  if (find_tensor_format(path)) return {{protein_of_sample(path)}, {}};
  const std::vector<Path> samples = samples_in(path);
  if (samples.empty()) return read_proteins({path});
  ProteinRecords records;
  std::set<std::string> names;  // a protein may have a sample for each model, and in both formats
  for (const Path& file : samples) {
    try {
      Protein protein = protein_of_sample(file);
      if (names.insert(protein.name).second) records.proteins.push_back(std::move(protein));
    } catch (const Error& error) {
      records.failures.emplace_back(error.what());
    }
  }
  return records;
}

}  // namespace seamoon
