#include "seamoon/language/embedding_layouts.h"

#include <cmath>
#include <numeric>

#include "engine/io/text.h"
#include "seamoon/data/sample.h"

namespace seamoon {
namespace {

// Its `extract.py` saves `representations`, `mean_representations` and `bos_representations`, each
// by layer.
std::optional<FoundEmbedding> fair_esm_embedding(TensorMap& tensors) {
  constexpr std::string_view kPrefix = "representations.";
  constexpr int kWidthOf650M = 1280, kLastLayerOf650M = 33;
  int layer = -1;
  for (const auto& [name, tensor] : tensors) {
    if (!name.starts_with(kPrefix)) continue;
    layer = std::max(layer, parse_number<int>(name.substr(kPrefix.size())).value_or(-1));
  }
  if (layer < 0) {
    for (const auto& [name, tensor] : tensors) {
      require(name.find(kPrefix) == name.npos,
              "it has one vector for the whole protein; run extract.py with --include per_tok");
    }
    return std::nullopt;
  }
  const std::string key = fmt::format("{}{}", kPrefix, layer);
  const Tensor values = tensors[key];
  require(values.rank() != 2 || values.extent(1) != kWidthOf650M || layer == kLastLayerOf650M,
          "it is from layer {}, and the network takes the last, {}", layer, kLastLayerOf650M);
  return FoundEmbedding{values, "ESM", "", true, tensors["bos_" + key]};
}

// [rows, width], without a batch axis. One residue may have been squeezed to a vector.
Tensor as_matrix(const Tensor& values, int length) {
  const Shape& shape = values.shape();
  if (values.rank() == 3 && shape[0] == 1)
    return as_matrix(values.reshape({shape[1], shape[2]}), length);
  if (values.rank() == 1) return as_matrix(values.reshape({1, shape[0]}), length);
  require(values.rank() == 2, "it is {}; expected [residues, width]", to_string(shape));
  require(shape[0] != 1 || length == 1,
          "it is one vector for the whole protein, and the network needs one for each residue");
  return values;
}

double cosine(const Tensor& first, const Tensor& second) {
  const auto dot = [](const Tensor& a, const Tensor& b) {
    return std::inner_product(a.data<double>(), a.data<double>() + a.size(), b.data<double>(), 0.0);
  };
  const Tensor x = first.to(DType::f64), y = second.to(DType::f64);
  return dot(x, y) / std::sqrt(dot(x, x) * dot(y, y));
}

// With one special row, only its likeness to a mean row tells which. A wrong guess would shift
// every residue by one.
bool starts_with_special_row(const Tensor& rows, const EmbeddingNeeds& needs) {
  constexpr double kAlike = 0.9;  // real ones are above 0.99
  if (needs.model == "ProtT5") return false;
  const Tensor& means = needs.special_rows;
  const bool start = means.defined() && cosine(rows.slice(0, 1), means.slice(0, 1)) > kAlike;
  const bool end =
      means.defined() && cosine(rows.slice(rows.extent(0) - 1, 1), means.slice(1, 1)) > kAlike;
  require(start != end,
          "it has one row more than residues, as ProtT5's do, and that row cannot be told to be "
          "{}'s start or end token; save both or neither",
          needs.model);
  return start;
}

void check_origin(const FoundEmbedding& found, const Protein& protein,
                  const EmbeddingNeeds& needs) {
  require(found.model.empty() || lower_case(found.model) == lower_case(needs.model),
          "it is from {}, and the network takes {}", excerpt(found.model), needs.model);
  // The published code stores X for rare residues.
  const auto same = [](char stored, char letter) {
    return stored == letter || (stored == 'X' && std::string_view("UZOBJ").find(letter) < 5);
  };
  require(found.sequence.empty() || std::ranges::equal(found.sequence, protein.sequence, same),
          "it is of another sequence");
}

void check_values(const Tensor& rows, int length, bool residues_only, const EmbeddingNeeds& needs) {
  constexpr int kCutByFairEsm = 1022;
  require(is_floating(rows.dtype()), "it holds {}, not floating-point numbers",
          name_of(rows.dtype()));
  require(rows.extent(1) == needs.width, "its width is {}, and the network takes {}'s, {}",
          rows.extent(1), needs.model, needs.width);
  const int extra = rows.extent(0) - length;
  require(extra >= 0 && extra <= (residues_only ? 0 : 2 * kSpecialRows),
          "it has {} rows for {} residues{}", rows.extent(0), length,
          rows.extent(0) == kCutByFairEsm && extra < 0
              ? "; extract.py cuts sequences there unless --truncation_seq_length is raised"
              : "");
  if (const auto at = find_non_finite(rows))
    fail("it has NaN or infinity in row {}", *at / needs.width);
}

}  // namespace

FoundEmbedding embedding_in(TensorFile file) {
  if (const auto found = fair_esm_embedding(file.tensors)) return *found;
  FoundEmbedding found{{}, file.metadata["emb_model"]};
  if (file.metadata.contains("data.0.1")) {  // the published samples
    const Sample sample = to_sample(std::move(file));
    require(sample.embedding.defined(), "the sample has no embedding");
    return {sample.embedding, found.model, sample.sequence};
  }
  found.sequence = file.metadata["sequence"];
  for (const char* key : {"last_hidden_state", "embeddings", "embedding", "emb"}) {
    if (file.tensors.contains(key)) found.values = file.tensors[key];
  }
  if (file.tensors.size() == 1) found.values = file.tensors.begin()->second;
  require(found.values.defined(),
          "none of its {} tensors is named after a protein, or 'emb' or 'embeddings'",
          file.tensors.size());
  return found;
}

StoredEmbedding completed(const FoundEmbedding& found, const Protein& protein,
                          const EmbeddingNeeds& needs) {
  const int length = static_cast<int>(protein.sequence.size());
  check_origin(found, protein, needs);
  const Tensor rows = as_matrix(found.values, length);
  check_values(rows, length, found.residues_only, needs);
  if (rows.extent(0) == length + 2 * kSpecialRows) return {rows, false};

  const Tensor whole = Tensor::zeros({length + 2 * kSpecialRows, needs.width}, DType::f32);
  if (needs.special_rows.defined()) {
    whole.slice(0, 1).copy_from(needs.special_rows.slice(0, 1));
    whole.slice(length + 1, 1).copy_from(needs.special_rows.slice(1, 1));
  }
  if (found.start_row.defined()) {
    const Tensor start = as_matrix(found.start_row, 1);
    about("its start token", [&] { check_values(start, 1, true, needs); });
    whole.slice(0, 1).copy_from(start);
  }
  const bool has_start = rows.extent(0) > length && starts_with_special_row(rows, needs);
  whole.slice(has_start ? 0 : 1, rows.extent(0)).copy_from(rows);
  return {whole, true};
}

}  // namespace seamoon
