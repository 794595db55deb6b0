// How other programs lay out one protein's embedding.
#pragma once

#include "engine/io/tensor_file.h"
#include "seamoon/language/embedding_file.h"

namespace seamoon {

// An embedding, and what its file says about it. A text is empty where it says nothing.
struct FoundEmbedding {
  Tensor values;
  std::string model{};
  std::string sequence{};
  bool residues_only = false;
  Tensor start_row{};
};

// In a file about one protein: a sample, fair-esm's output, or a tensor with a usual name or alone.
FoundEmbedding embedding_in(TensorFile file);

// Checks it, and adds the special rows that it lacks.
StoredEmbedding completed(const FoundEmbedding& found, const Protein& protein,
                          const EmbeddingNeeds& needs);

}  // namespace seamoon
