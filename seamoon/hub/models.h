// Models by name, from the cache, and downloaded into it on first use.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/io/file.h"
#include "engine/tensor.h"
#include "seamoon/config.h"

namespace seamoon {

// Told of each file that has to be fetched. Any member may be empty.
struct DownloadListener {
  // Before the first byte is kept. `total` is 0 if unknown; `held` came from an earlier attempt.
  std::function<void(const std::string& url, std::int64_t total, std::int64_t held)> started{};
  std::function<void(std::int64_t bytes)> received{};
  std::function<void()> finished{};
};

inline constexpr const char* kDefaultModel = "ProstT5_5ref";

struct Model {
  Path path;  // of the weights
  TensorMap state;
  ModelConfig config;
  Tensor special_rows{};  // fp32 [2, width], the mean start and end rows; undefined if unknown
};

// Whether a model that does not carry its special rows should go to the trouble of finding them.
enum class SpecialRows : bool { if_carried, wanted };

// `name` is a weights file, or else one of ProstT5_5ref, ProstT5, ESM_5ref and ESM. Published
// weights are known by their digest under any name; other weights that carry no configuration need
// `config_file`.
Model find_model(const std::string& name, const Path& config_file, SpecialRows special_rows,
                 const DownloadListener& listener = {});

// The folder of a language model. `name` is a folder, or a configuration's `emb_model`: ProstT5,
// ProtT5 or ESM.
Path find_encoder(const std::string& name, const DownloadListener& listener = {});

}  // namespace seamoon
