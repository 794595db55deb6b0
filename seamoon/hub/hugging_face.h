// Language models from the Hugging Face hub.
#pragma once

#include <optional>
#include <string>

#include "seamoon/hub/fetch.h"

namespace seamoon::hub {

// `repository` is "owner/name". Its folder, in our cache or Hugging Face's, if it has all that an
// encoder needs.
std::optional<Path> find_cached_repository(const std::string& repository);

// Fetches the configuration and the weights into our cache, without shards of a decoder alone.
Path fetch_repository(const std::string& repository, const DownloadListener& listener);

}  // namespace seamoon::hub
