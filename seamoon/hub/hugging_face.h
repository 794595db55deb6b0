// Language models from the Hugging Face hub.
#pragma once

#include <optional>
#include <string>

#include "seamoon/hub/fetch.h"

namespace seamoon::hub {

// `repository` is "owner/name". Its folder, in our cache or Hugging Face's, if it has all that an
// encoder needs.
std::optional<Path> find_cached_repository(const std::string& repository);

// The same in a folder that is laid out as Hugging Face's cache.
std::optional<Path> find_snapshot(const Path& cache, const std::string& repository);

// Where our cache keeps it.
Path repository_folder(const std::string& repository);

// The configuration and the weights, without shards of a decoder alone, all at the commit that is
// the main branch's now. An index of shards is fetched to learn this.
std::vector<RemoteFile> repository_files(const std::string& repository,
                                         const DownloadListener& listener);

}  // namespace seamoon::hub
