#include "seamoon/inspect/inspect.h"

#include <fmt/ranges.h>

#include "engine/io/text.h"
#include "seamoon/data/name_list.h"
#include "seamoon/data/sample.h"
#include "seamoon/data/sample_file_name.h"
#include "seamoon/model/weights.h"
#include "seamoon/proteins/formats.h"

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

std::string describe_list(const std::vector<std::string>& names) {
  return fmt::format("list of {} names\n  {}\n", names.size(), fmt::join(names, "\n  "));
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

std::string describe_proteins(const ProteinRecords& records) {
  std::string lines = fmt::format("{} proteins\n", records.proteins.size());
  for (const Protein& protein : records.proteins) {
    lines += fmt::format("  {}: {} residues{}\n", excerpt(protein.name), protein.sequence.size(),
                         protein.structure ? ", with a structure" : "");
  }
  for (const std::string& failure : records.failures) lines += "  refused: " + failure + '\n';
  return lines;
}

std::string description(const Path& path) {
  if (find_tensor_format(path)) {
    TensorFile file = read_tensor_file(path);
    return about(path.string(), [&] { return describe_tensors(std::move(file)); });
  }
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json")
    return "configuration, with defaults filled in\n" + to_json(read_config(path));
  if (holds_proteins(path)) return describe_proteins(read_proteins({path}));
  for (const char* list : {"", ".txt", ".csv", ".tsv", ".list", ".lst"}) {
    if (extension == list) return describe_list(read_name_list(path));
  }
  fail(
      "{}: expected tensors (.pt, .safetensors), proteins (.fasta, .csv, .pdb, .cif), a "
      "configuration (.json) or a list (.txt, .csv, .tsv)",
      path.string());
}

}  // namespace

std::string describe_file(const Path& path) { return path.string() + ": " + description(path); }

ProteinRecords records_of_file(const Path& path) {
  if (!find_tensor_format(path)) return read_proteins({path});
  const Sample sample = read_sample(path);
  require(!sample.sequence.empty(), "{}: the sample stores no sequence", path.string());
  // With true motions, the stored name is the reference's, and lists name the sample by its file.
  const auto [name, model] = name_and_model(path);
  const bool by_file = sample.name.empty() || (sample.eigenvectors.defined() && !model.empty());
  return {{{by_file ? name : sample.name, sample.sequence, path}}, {}};
}

}  // namespace seamoon
