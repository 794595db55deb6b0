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

// A repository, at the commit that its server names in the first answer.
class Revision {
 public:
  Revision(const std::string& repository, const Waiting& waiting)
      : home_(hugging_face_endpoint() + '/' + repository),
        folder_(repository_folder(repository)),
        client_(waiting) {}

  // Nothing if there is no such file.
  std::optional<RemoteFile> find(std::string_view file) {
    return about(file, [&]() -> std::optional<RemoteFile> {
      const std::optional<Response> head = head_with_digest(url_of(file));
      if (!head) return std::nullopt;
      if (const std::string commit = head->header("x-repo-commit");
          commit_.empty() && is_digest(commit)) {
        commit_ = commit;
      }
      const auto size = parse_number<std::int64_t>(
          head->header(head->has_content() ? "content-length" : "x-linked-size"));
      return RemoteFile{url_of(file), digest_in(*head), size.value_or(0), folder_ / file};
    });
  }

 private:
  [[nodiscard]] std::string url_of(std::string_view file) const {
    return fmt::format("{}/resolve/{}/{}", home_, commit_.empty() ? "main" : commit_, file);
  }

  // The hub gives a file's digest as its ETag, and a large file's before it redirects to a store.
  static std::string digest_in(const Response& head) {
    std::string tag = head.header("x-linked-etag");
    if (tag.empty() && head.has_content()) tag = head.header("etag");
    if (tag.starts_with("W/")) tag.erase(0, 2);
    std::erase(tag, '"');
    return tag;
  }

  std::optional<Response> head_with_digest(std::string url) {
    require_online();
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      Response head = client_.request(url);
      require(head.failure.empty(), "{}", head.failure);  // the status may then be a proxy's
      if (head.status == 404) return std::nullopt;
      // The hub does not tell a missing repository from a hidden one.
      require(head.status != 401,
              "the server has no such model, or wants a login for it (status 401)");
      require(head.has_content() || !head.redirect.empty(), "{}", head.problem());
      if (is_digest(digest_in(head))) return head;
      require(!head.has_content(), "the server gives no digest to verify it by");
      url = head.redirect;
    }
    fail("there are more than {} redirects", kMostRedirects);
  }

  std::string home_, commit_;
  Path folder_;
  Client client_;
};

std::vector<RemoteFile> files_of(const std::string& repository, const Waiting& waiting) {
  Revision revision(repository, waiting);
  const auto config = revision.find("config.json");
  if (!config) fail("the server has no such model");
  for (const std::string_view name : kWeightFiles) {
    const auto weights = revision.find(name);
    if (!weights) continue;
    if (weights->target.extension() != ".json") return {*config, *weights};
    // The configuration goes first, so that no earlier commit's is left beside these weights.
    fetch({*config, *weights}, {.waiting = waiting});
    std::vector<RemoteFile> shards;
    for (const std::string& shard : shards_of(weights->target)) {
      const auto file = revision.find(shard);
      if (!file) fail("the server lacks {}", excerpt(shard));
      shards.push_back(*file);
    }
    return shards;
  }
  fail("the server has no weights for it");
}

}  // namespace

Path repository_folder(const std::string& repository) {
  return download_folder() / "encoders" / repository;
}

std::optional<Path> find_cached_repository(const std::string& repository) {
  if (is_complete(repository_folder(repository))) return repository_folder(repository);
  return find_snapshot(hugging_face_cache(), repository);
}

std::optional<Path> find_snapshot(const Path& cache, const std::string& repository) {
  const Path theirs =
      cache / ("models--" + std::string(repository).replace(repository.find('/'), 1, "--"));
  std::error_code unreadable;
  if (!exists(theirs / "refs/main", unreadable)) return std::nullopt;
  Path snapshot = theirs / "snapshots" / trimmed(read_text(theirs / "refs/main"));
  return is_complete(snapshot) ? std::optional(std::move(snapshot)) : std::nullopt;
}

std::vector<RemoteFile> repository_files(const std::string& repository,
                                         const DownloadListener& listener) {
  try {
    return files_of(repository, listener.waiting);
  } catch (const Error& error) {
    fail(
        "cannot download {}: {}\n  To do without, fetch its config.json and its model.safetensors "
        "or pytorch_model.bin elsewhere, and put them in {}",
        without_login(hugging_face_endpoint()) + '/' + repository, error.what(),
        repository_folder(repository).string());
  }
}

}  // namespace seamoon::hub
