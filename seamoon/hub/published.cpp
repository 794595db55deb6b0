#include "seamoon/hub/published.h"

#include <fmt/format.h>

#include "seamoon/data/special_rows.h"
#include "seamoon/hub/environment.h"

namespace seamoon::hub {
namespace {

constexpr const char* kRepository =
    "PhyloSofS-Team/seamoon/57ff0b5cb258fb07b2718be0c58a8b40dc9862e7";
constexpr const char* kSampleFolder = "data_test/training_data";

struct Checkpoint {
  std::string_view name;
  const char* path;
  const char* digest;
};

// The first is the default.
constexpr Checkpoint kCheckpoints[] = {
    {"ProstT5_5ref", "weights/ProstT5_5ref_2024-06-18_22-46-27/best_model_epoch_257.pt",
     "e85b6665ac799f3aa0a7887b1be919ef03de3b73"},
    {"ProstT5", "weights/ProstT5_2024-06-18_13-34-36/best_model_epoch_365.pt",
     "028ef657d7b4906c41880403a9d95c3b389eadea"},
    {"ESM_5ref", "weights/ESM_5ref_2024-06-18_19-26-55/best_model_epoch_95.pt",
     "07b73b11bdeec18021c948058f21e39608c6f8f5"},
    {"ESM", "weights/ESM_2024-06-19_00-57-09/best_model_epoch_125.pt",
     "4cbe32cc987f425643655437dd695d908c869543"}};

struct Example {
  const char* name;
  const char* digest;
};

constexpr Example kExamples[] = {
    {"2KIXA_6PVTA", "ce95bf440cc8ee411f265d3d529468e0fe573e76"},
    {"2XU7A_6G16A", "32fb6cc6d813fe47660fffb1f5d86c077168004a"},
    {"3J70D_3J70P", "0cb1fdb2dc23505ba0e1e478763c02b819f813c6"},
    {"3QILA_3QILC", "22ff1b279c2c64bb5a476a572bd84838f4d231e6"},
    {"4C8VA_4C8WI", "40e7f22ff2deecc2bb802aad0a2567fd17078cbe"},
    {"5UZ9A_6NE0A", "cf5b8c89069fd5e8bab6e1581602b2d6d00e2bb3"},
    {"6TB9A4_6TB9A5", "c2a7ef7fe26028e23bdcf7e278930a5a8468a0ff"},
};

Path cached_repository() { return download_folder() / "published"; }

Path fetch_file(const std::string& path, const char* digest, const DownloadListener& listener) {
  const std::string url = fmt::format("{}/{}/{}", github_endpoint(), kRepository, path);
  Path target = cached_repository() / path;
  try {
    fetch(url, digest, target, listener);
  } catch (const Error& error) {
    fail("cannot download {}: {}\n  To do without, fetch it elsewhere and save it as {}", url,
         error.what(), target.string());
  }
  return target;
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const Example& example : kExamples) names.emplace_back(example.name);
  return names;
}

}  // namespace

std::optional<Path> fetch_published_weights(std::string_view name,
                                            const DownloadListener& listener) {
  const Checkpoint* found = std::ranges::find(kCheckpoints, name, &Checkpoint::name);
  if (found == std::end(kCheckpoints)) return std::nullopt;
  return fetch_file(found->path, found->digest, listener);
}

void fetch_example_samples(const DownloadListener& listener) {
  for (const auto& [name, digest] : kExamples) {
    fetch_file(fmt::format("{}/{}_ProstT5_data.pt", kSampleFolder, name), digest, listener);
  }
}

Path fetch_examples(const DownloadListener& listener) {
  fetch_file(kCheckpoints[0].path, kCheckpoints[0].digest, listener);
  fetch_file("weights/config_ProstT5.json", "abb6993a50d9f7972f5ba0d1b798893cbbd5f98b", listener);
  fetch_example_samples(listener);
  const Path list = cached_repository() / "data_test/split/test_list.txt";
  make_directories(list.parent_path());
  write_file(list, fmt::format("{}\n", fmt::join(example_names(), "\n")));
  return cached_repository();
}

Tensor example_special_rows(const Path& weights) {
  const std::vector<std::string> names = example_names();
  for (const Path& repository : {weights.parent_path() / "../..", cached_repository()}) {
    const SampleFolder folder{repository / kSampleFolder, "ProstT5"};
    const auto is_there = [&](const std::string& name) {
      std::error_code unreadable;
      return exists(folder.path_of(name), unreadable);
    };
    if (std::ranges::all_of(names, is_there)) return mean_special_rows(folder, names);
  }
  return {};
}

}  // namespace seamoon::hub
