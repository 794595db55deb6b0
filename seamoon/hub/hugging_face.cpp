#include "seamoon/hub/hugging_face.h"

#include "engine/io/text.h"
#include "kernels/error.h"
#include "seamoon/hub/checksum.h"
#include "seamoon/hub/environment.h"
#include "seamoon/hub/http.h"
#include "seamoon/language/shards.h"

namespace seamoon::hub {
namespace {

// In the order that an encoder prefers.
constexpr std::string_view kWeightFiles[] = {"model.safetensors", "model.safetensors.index.json",
                                             "pytorch_model.bin", "pytorch_model.bin.index.json"};

std::set<std::string> shards_of(const Path& file) {
  return file.extension() == ".json" ? language::encoder_shards(file) : std::set<std::string>{};
}

bool is_complete(const Path& folder) {
  const auto has = [&](std::string_view file) {
    std::error_code unreadable;
    return exists(folder / file, unreadable);
  };
  const std::string_view* weights = std::ranges::find_if(kWeightFiles, has);
  return has("config.json") && weights != std::end(kWeightFiles) &&
         std::ranges::all_of(shards_of(folder / *weights), has);
}

Path our_folder(const std::string& repository) {
  return download_folder() / "encoders" / repository;
}

// The hub gives a file's digest as its ETag, and a large file's before it redirects to a store.
// Nothing if there is no such file.
std::optional<std::string> digest_at(std::string url) {
  require_online();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    const Response response = request(url);
    if (response.status == 404) return std::nullopt;
    require(response.has_content() || !response.redirect.empty(), "{}", response.problem());
    std::string tag = response.header("x-linked-etag");
    if (tag.empty() && response.has_content()) tag = response.header("etag");
    if (tag.starts_with("W/")) tag.erase(0, 2);
    std::erase(tag, '"');
    if (is_digest(tag)) return tag;
    require(!response.has_content(), "the server gives no digest to verify it by");
    url = response.redirect;
  }
  fail("there are more than {} redirects", kMostRedirects);
}

void fetch_files(const std::string& base_url, const Path& folder,
                 const DownloadListener& listener) {
  const auto fetch_if_there = [&](std::string_view file) {
    return about(file, [&] {
      const std::string url = base_url + std::string(file);
      const auto digest = digest_at(url);
      if (digest) fetch(url, *digest, folder / file, listener);
      return digest.has_value();
    });
  };
  require(fetch_if_there("config.json"), "the server has no such model");
  const std::string_view* weights = std::ranges::find_if(kWeightFiles, fetch_if_there);
  require(weights != std::end(kWeightFiles), "the server has no weights for it");
  for (const std::string& shard : shards_of(folder / *weights)) {
    require(fetch_if_there(shard), "the server lacks {}", excerpt(shard));
  }
}

}  // namespace

std::optional<Path> find_cached_repository(const std::string& repository) {
  if (is_complete(our_folder(repository))) return our_folder(repository);
  const Path theirs = hugging_face_cache() /
                      ("models--" + std::string(repository).replace(repository.find('/'), 1, "--"));
  std::error_code unreadable;
  if (!exists(theirs / "refs/main", unreadable)) return std::nullopt;
  Path snapshot = theirs / "snapshots" / trimmed(read_text(theirs / "refs/main"));
  return is_complete(snapshot) ? std::optional(std::move(snapshot)) : std::nullopt;
}

Path fetch_repository(const std::string& repository, const DownloadListener& listener) {
  const std::string home = hugging_face_endpoint() + '/' + repository;
  Path folder = our_folder(repository);
  try {
    fetch_files(home + "/resolve/main/", folder, listener);
  } catch (const Error& error) {
    fail(
        "cannot download {}: {}\n  To do without, fetch its config.json and its model.safetensors "
        "or pytorch_model.bin elsewhere, and put them in {}",
        home, error.what(), folder.string());
  }
  return folder;
}

}  // namespace seamoon::hub
