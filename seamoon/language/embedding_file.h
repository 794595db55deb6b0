// Embeddings that were computed elsewhere.
#pragma once

#include <memory>
#include <string>

#include "engine/tensor.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

// What a network takes.
struct EmbeddingNeeds {
  std::string model;  // "ProstT5", "ESM", ...
  int width = 0;
  Tensor special_rows{};  // [2, width]: the mean start and end rows; zeros if undefined
};

struct StoredEmbedding {
  Tensor rows;               // [L + 2, width] on the host, of a floating-point type
  bool substituted = false;  // whether the file lacked the start or the end row
};

// An HDF5, `.npy`, `.pt` or `.safetensors` file, or a folder of such files.
class EmbeddingFile {
 public:
  // `proteins` are all that will be asked for: an entry that two of them could claim goes to
  // neither, and an entry without a name goes only to a lone protein.
  EmbeddingFile(const Path& path, const std::vector<Protein>& proteins, EmbeddingNeeds needs);
  EmbeddingFile(const EmbeddingFile&) = delete;
  EmbeddingFile& operator=(const EmbeddingFile&) = delete;
  ~EmbeddingFile();

  // An Error names the file, the protein and the cause. For one thread at a time.
  [[nodiscard]] StoredEmbedding of(const Protein& protein) const;

 private:
  class Index;
  std::unique_ptr<Index> index_;
  EmbeddingNeeds needs_;
};

}  // namespace seamoon
