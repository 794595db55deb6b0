#include "seamoon/hub/models.h"

#include "engine/io/text.h"
#include "seamoon/hub/hugging_face.h"
#include "seamoon/hub/published.h"
#include "seamoon/model/weights.h"

namespace seamoon {
namespace {

constexpr const char* kModelNames = "ProstT5_5ref, ProstT5, ESM_5ref, ESM";

// Any of these serves, if it is there already; the first is the smallest to download.
std::vector<std::string> repositories_of(std::string_view encoder) {
  if (encoder == "ProstT5") return {"Rostlab/ProstT5_fp16", "Rostlab/ProstT5"};
  if (encoder == "ProtT5") {
    return {"Rostlab/prot_t5_xl_half_uniref50-enc", "Rostlab/prot_t5_xl_uniref50"};
  }
  require(encoder == "ESM",
          "'{}' is no folder, and none of the language models that run here: ProstT5, ProtT5, ESM",
          excerpt(encoder));
  return {"facebook/esm2_t33_650M_UR50D"};
}

Path cached_or_fetched(const std::vector<std::string>& repositories,
                       const DownloadListener& listener) {
  for (const std::string& repository : repositories) {
    if (const auto folder = hub::find_cached_repository(repository)) return *folder;
  }
  return hub::fetch_repository(repositories.front(), listener);
}

// "owner/name", which cannot lead out of the cache.
bool is_repository(std::string_view name) {
  const Path path = name;
  return std::ranges::count(name, '/') == 1 && path.is_relative() && path.has_filename() &&
         !name.starts_with('.') && name.find("/.") == name.npos;
}

// The published code knows two language models, which differ in width.
ModelConfig published_config(const TensorMap& state) {
  const auto first = state.find("conv_layers.0.weight");
  require(first != state.end() && first->second.rank() == 3, "these are not SeaMoon's weights");
  for (const std::string model : {"ProstT5", "ESM"}) {
    ModelConfig config = parse_config("{}", {"Model_Configuration.emb_model=" + model}).model;
    if (config.embedding_width == first->second.extent(1)) return config;
  }
  fail(
      "the weights carry no configuration, and are not the paper's; name their configuration file");
}

}  // namespace

Model find_model(const std::string& name, const Path& config_file, SpecialRows special_rows,
                 const DownloadListener& listener) {
  std::error_code unreadable;
  const bool is_file = is_regular_file(Path(name), unreadable);
  const auto path = is_file ? Path(name) : hub::fetch_published_weights(name, listener);
  if (!path) fail("{}: no such file, and none of the published models: {}", name, kModelNames);

  Weights weights = read_weights(*path);
  const ModelConfig config = about(path->string(), [&] {
    const auto known = model_config(weights, config_file);
    return known ? *known : published_config(weights.state);
  });
  Model model{*path, std::move(weights.state), config, weights.special_rows};
  if (special_rows == SpecialRows::wanted && !model.special_rows.defined() &&
      config.embedding_model == "ProstT5" &&
      config.embedding_width == ModelConfig{}.embedding_width) {
    if (!is_file) hub::fetch_example_samples(listener);
    model.special_rows = hub::example_special_rows(*path);
  }
  return model;
}

Path find_encoder(const std::string& name, const DownloadListener& listener) {
  // A folder of results may well be called ProstT5.
  std::error_code unreadable;
  const bool is_folder = Path(name).has_parent_path()
                             ? is_directory(Path(name), unreadable)
                             : exists(Path(name) / "config.json", unreadable);
  return is_folder ? Path(name) : cached_or_fetched(repositories_of(name), listener);
}

Path download(const std::string& name, const DownloadListener& listener) {
  constexpr std::string_view kEncoder = "-encoder";
  if (name == "examples") return hub::fetch_examples(listener);
  if (is_repository(name)) return cached_or_fetched({name}, listener);
  if (name.ends_with(kEncoder)) {
    return cached_or_fetched(repositories_of(name.substr(0, name.size() - kEncoder.size())),
                             listener);
  }
  const auto weights = hub::fetch_published_weights(name, listener);
  if (!weights) {
    fail(
        "'{}' is none of {}, ProstT5-encoder, ProtT5-encoder, ESM-encoder, examples, nor a "
        "repository owner/name",
        excerpt(name), kModelNames);
  }
  if (name.starts_with("ProstT5")) hub::fetch_example_samples(listener);  // for the special rows
  return *weights;
}

}  // namespace seamoon
