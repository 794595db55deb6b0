#include "tests/fuzz/readers.h"

#include <array>
#include <numeric>

#include "engine/io/npy.h"
#include "engine/io/stored.h"
#include "engine/io/zip.h"
#include "seamoon/data/collection.h"
#include "seamoon/proteins/protein.h"

namespace seamoon::testing {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kNextPart = "\n--\n";

// Removes the first part of `bytes`, and returns it.
std::string_view take_part(std::string_view& bytes) {
  const std::string_view part = bytes.substr(0, bytes.find(kNextPart));
  bytes.remove_prefix(std::min(bytes.size(), part.size() + kNextPart.size()));
  return part;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

Path stored(const Path& path, std::string_view bytes) {
  write_file(path, bytes);
  return path;
}

void look_at(const Tensor& tensor) {
  const std::string_view bytes = bytes_of(tensor);
  [[maybe_unused]] const volatile unsigned sum = std::reduce(bytes.begin(), bytes.end(), 0U);
}

void look_at(const TensorFile& file) {
  for (const auto& [name, tensor] : file.tensors) look_at(tensor);
  if (is_sample(file)) to_sample(file);
}

std::string sample_as(const Path& path) {
  const auto zeros = [](Shape shape) { return Tensor::zeros(std::move(shape), DType::f64); };
  write_sample(path, {"name", "MK", Tensor::zeros({4, 2}, DType::f16), zeros({2}), zeros({1}),
                      zeros({6, 1}), zeros({6})});
  return std::string(map_file(path).bytes());
}

// A container's sizes would stop nearly every change of length, so each reader below also takes
// the content alone, and wraps it.
void read_pt(std::string_view bytes, const Path& folder) {
  std::string archive(bytes);
  if (!bytes.starts_with("PK")) {
    const std::string storage(48, '\1');
    std::vector<std::pair<std::string, std::string_view>> members{{"a/data.pkl", bytes}};
    for (int key = 0; key < 4; ++key) members.emplace_back(fmt::format("a/data/{}", key), storage);
    archive = to_zip(members);
  }
  look_at(read_tensor_file(stored(folder / "input.pt", archive)));
}

std::vector<std::string> pt_seeds(const Path& folder) {
  std::vector seeds{sample_as(folder / "seed.pt")};
  for (const auto& [name, content] : zip_members(seeds[0])) {
    if (name.ends_with("data.pkl")) return {seeds[0], std::string(content)};
  }
  return seeds;
}

void read_safetensors_bytes(std::string_view bytes, const Path& folder) {
  std::string file;
  if (bytes.starts_with('{')) {
    const std::string_view header = take_part(bytes);
    file = raw<std::uint64_t>({header.size()}) + std::string(header);
  }
  look_at(read_tensor_file(stored(folder / "input.safetensors", file.append(bytes))));
}

std::vector<std::string> safetensors_seeds(const Path& folder) {
  const std::string file = sample_as(folder / "seed.safetensors");
  const std::size_t end = 8 + bits_as<std::uint16_t>(std::array{file[0], file[1]});
  return {file, file.substr(8, end - 8) + std::string(kNextPart) + file.substr(end)};
}

void read_npy_bytes(std::string_view bytes, const Path& folder) {
  std::string file;
  if (bytes.starts_with('{')) {
    const std::string_view header = take_part(bytes);
    file = std::string("\x93NUMPY\2\0", 8) +
           raw<std::uint32_t>({static_cast<std::uint32_t>(header.size())}) + std::string(header);
  }
  look_at(read_npy(stored(folder / "input.npy", file.append(bytes))));
}

std::vector<std::string> npy_seeds(const Path& /*folder*/) {
  const auto array = [](const char* type, const char* by_columns) {
    return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (2, 3), }}", type,
                       by_columns);
  };
  const std::string values(12, '\1'), header = array("<f2", "True");
  return {array("<f2", "False") + std::string(kNextPart) + values,
          std::string("\x93NUMPY\1\0", 8) +
              raw<std::uint16_t>({static_cast<std::uint16_t>(header.size())}) + header + values};
}

void read_dance(std::string_view bytes, const Path& folder) {
  for (const char* name : {"a_raw_coords_ca.bin", "a_raw_coords_ca_mask.bin", "a_aln.fa"})
    stored(folder / name, take_part(bytes));
  ground_truth(read_collection("a", folder, folder), 1);
}

std::vector<std::string> dance_seeds(const Path& /*folder*/) {
  std::vector<double> coordinates(18);
  std::iota(coordinates.begin(), coordinates.end(), 0.0);
  return {fmt::format("{1}{2}{0}{3}\1\1\1\0\1\1{0}>a\nMK\n>b\nM-\n>c\nMK\n"sv, kNextPart,
                      raw<std::int64_t>({3, 2, 3}), raw(coordinates), raw<std::int64_t>({3, 2}))};
}

void read_protein_file(const Path& path) {
  const ProteinRecords records = read_proteins({path});
  for (const Protein& protein : records.proteins) {
    const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    if (protein.name.empty() || protein.sequence.empty() ||
        !std::ranges::all_of(protein.sequence, is_capital)) {
      throw std::logic_error("a record breaks the promise of Protein");
    }
  }
  if (!records.failures.empty()) fail("{}", records.failures.front());
}

void read_fasta_bytes(std::string_view bytes, const Path& folder) {
  read_protein_file(stored(folder / "input.fasta", bytes));
}

std::vector<std::string> fasta_seeds(const Path& /*folder*/) {
  return {">sp|P1|A first\nMKV\nla*\n\n>b\r\nAC-DE\r\n", "\xEF\xBB\xBF>c\n1 mkv lax\n"};
}

void read_csv_bytes(std::string_view bytes, const Path& folder) {
  read_protein_file(stored(folder / "input.csv", bytes));
}

std::vector<std::string> csv_seeds(const Path& /*folder*/) {
  return {"name,sequence\n\"a, \"\"b\"\"\",MKV\n", "A title\r\n\r\nID;Seq\r\nc;mkv\r\n"};
}

// The content decides between PDB and mmCIF.
void read_structure_bytes(std::string_view bytes, const Path& folder) {
  read_protein_file(stored(folder / "input.pdb", bytes));
}

std::vector<std::string> structure_seeds(const Path& /*folder*/) {
  return {
      "SEQRES   1 A    2  MET XYZ\nMODRES 1ABC XYZ A    2  TYR\nMODEL        1\n"
      "ATOM      1  CA  MET A  -1       0.000   0.000   0.000  1.00  0.00           C\n"
      "HETATM    2  CA AXYZ A   2A      3.800   0.000   0.000  1.00  0.00           C\n"
      "TER\nENDMDL\nEND\n",
      "data_s\n_entry.id s\nloop_\n_entity_poly_seq.entity_id\n_entity_poly_seq.num\n"
      "_entity_poly_seq.mon_id\n1 1 "
      "MET\nloop_\n_atom_site.label_atom_id\n_atom_site.label_comp_id\n"
      "_atom_site.label_asym_id\n_atom_site.label_entity_id\n_atom_site.label_seq_id\n"
      "_atom_site.Cartn_x\n_atom_site.Cartn_y\n_atom_site.Cartn_z\n"
      "N MET A 1 1 0 1 0\nCA MET A 1 1 0 0 0\nO MET A 1 1 1 0 0\n#\n_struct.title\n;A\n;\n"};
}

constexpr FuzzedReader kReaders[] = {{"pt", read_pt, pt_seeds},
                                     {"safetensors", read_safetensors_bytes, safetensors_seeds},
                                     {"npy", read_npy_bytes, npy_seeds},
                                     {"dance", read_dance, dance_seeds},
                                     {"fasta", read_fasta_bytes, fasta_seeds},
                                     {"csv", read_csv_bytes, csv_seeds},
                                     {"structure", read_structure_bytes, structure_seeds}};

}  // namespace

std::span<const FuzzedReader> fuzzed_readers() { return kReaders; }

}  // namespace seamoon::testing
