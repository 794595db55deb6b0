#include "seamoon/hub/models.h"

#include <array>

#include "engine/io/text.h"
#include "seamoon/hub/hugging_face.h"
#include "seamoon/hub/published.h"
#include "seamoon/language/architecture.h"
#include "seamoon/model/weights.h"

namespace seamoon {
namespace {

constexpr const char* kModelNames = "ProstT5_5ref, ProstT5, ESM_5ref, ESM";

using language::Family;

constexpr std::array kFamilies{Family::prost_t5, Family::prot_t5, Family::esm2};

bool is_published_encoder(std::string_view name) {
  return std::ranges::count(kFamilies, name, language::embedding_model_of) > 0;
}

Family published_family(std::string_view name) {
  require(is_published_encoder(name),
          "'{}' is no folder, and none of the language models that run here: ProstT5, ProtT5, ESM",
          excerpt(name));
  return *std::ranges::find(kFamilies, name, language::embedding_model_of);
}

// Any of these serves, if it is there already; the first is the smallest to download.
std::vector<std::string> repositories_of(std::string_view encoder) {
  const Family family = published_family(encoder);
  if (family == Family::prost_t5) return {"Rostlab/ProstT5_fp16", "Rostlab/ProstT5"};
  if (family == Family::esm2) return {"facebook/esm2_t33_650M_UR50D"};
  return {"Rostlab/prot_t5_xl_half_uniref50-enc", "Rostlab/prot_t5_xl_uniref50"};
}

// Where something is once the files have been fetched.
struct Plan {
  Path path;
  std::vector<hub::RemoteFile> files{};

  [[nodiscard]] Path fetch(const DownloadListener& listener) const {
    hub::fetch(files, listener);
    return path;
  }
};

Plan plan_for_any_of(const std::vector<std::string>& repositories,
                     const DownloadListener& listener) {
  for (const std::string& repository : repositories) {
    if (const auto folder = hub::find_cached_repository(repository)) return {*folder};
  }
  return {hub::repository_folder(repositories[0]),
          hub::repository_files(repositories[0], listener)};
}

// ProstT5's weights get their special rows from the example samples.
std::optional<Plan> plan_for_weights(const std::string& name, SpecialRows special_rows) {
  const auto weights = hub::published_weights(name);
  if (!weights) return std::nullopt;
  Plan plan{weights->target, {*weights}};
  if (special_rows == SpecialRows::wanted && name.starts_with("ProstT5")) {
    std::ranges::move(hub::example_samples(), std::back_inserter(plan.files));
  }
  return plan;
}

// "owner/name", which cannot lead out of the cache.
bool is_repository(std::string_view name) {
  const Path path = name;
  return std::ranges::count(name, '/') == 1 && path.is_relative() && path.has_filename() &&
         !name.starts_with('.') && name.find("/.") == name.npos;
}

// Nothing unless `name` is a folder or a repository. A mistyped path looks like a repository, and
// must not start a download.
std::optional<Path> encoder_at_hand(const std::string& name) {
  std::error_code unreadable;
  // A folder of results may well be called ProstT5.
  const Path sign = is_published_encoder(name) ? Path(name) / "config.json" : Path(name) / ".";
  if (exists(sign, unreadable)) return name;
  if (!is_repository(name)) return std::nullopt;
  std::optional<Path> folder = hub::find_cached_repository(name);
  require(folder.has_value(),
          "'{}' is no folder; if it is a Hugging Face repository, `seamoon download` gets it",
          excerpt(name));
  return folder;
}

Plan plan_for(const std::string& name, const DownloadListener& listener) {
  constexpr std::string_view kEncoder = "-encoder";
  if (name == "examples") return {hub::published_folder(), hub::example_files()};
  if (is_repository(name)) return plan_for_any_of({name}, listener);
  if (name.ends_with(kEncoder)) {
    return plan_for_any_of(repositories_of(name.substr(0, name.size() - kEncoder.size())),
                           listener);
  }
  if (const auto plan = plan_for_weights(name, SpecialRows::wanted)) return *plan;
  if (const auto file = hub::ember3d_weights(name)) return {file->target, {*file}};
  fail(
      "'{}' is none of {}, EMBER3D, EMBER3D_ProstT5, ProstT5-encoder, ProtT5-encoder, "
      "ESM-encoder, examples, nor a repository owner/name",
      excerpt(name), kModelNames);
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
  const auto plan =
      is_regular_file(Path(name), unreadable) ? Plan{name} : plan_for_weights(name, special_rows);
  if (!plan) fail("{}: no such file, and none of the published models: {}", name, kModelNames);
  const Path path = plan->fetch(listener);

  Weights weights = read_weights(path);
  const ModelConfig config = about(path.string(), [&] {
    const auto known = model_config(weights, config_file);
    return known ? *known : published_config(weights.state);
  });
  Model model{path, std::move(weights.state), config, weights.special_rows};
  if (special_rows == SpecialRows::wanted && !model.special_rows.defined() &&
      config.embedding_model == "ProstT5" &&
      config.embedding_width == ModelConfig{}.embedding_width) {
    model.special_rows = hub::example_special_rows(path);
  }
  return model;
}

language::Family family_of_encoder(const std::string& name) {
  if (const auto folder = encoder_at_hand(name)) return language::read_architecture(*folder).family;
  return published_family(name);
}

Path find_encoder(const std::string& name, const DownloadListener& listener) {
  if (const auto folder = encoder_at_hand(name)) return *folder;
  return plan_for_any_of(repositories_of(name), listener).fetch(listener);
}

Path find_published_encoder(std::string_view name, const Path& their_cache,
                            const DownloadListener& listener) {
  const std::vector<std::string> repositories = repositories_of(name);
  for (const std::string& repository : repositories) {
    if (const auto folder = hub::find_snapshot(their_cache, repository)) return *folder;
  }
  return plan_for_any_of(repositories, listener).fetch(listener);
}

std::vector<Path> download(const std::vector<std::string>& names,
                           const DownloadListener& listener) {
  std::vector<Path> paths;
  std::vector<hub::RemoteFile> files;
  for (const std::string& name : names) {
    Plan plan = plan_for(name, listener);
    paths.push_back(plan.path);
    std::ranges::move(plan.files, std::back_inserter(files));
  }
  hub::fetch(std::move(files), listener);
  if (std::ranges::count(names, "examples") > 0) hub::write_example_lists();
  return paths;
}

}  // namespace seamoon
