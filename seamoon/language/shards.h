#pragma once

#include <set>
#include <string>

#include "engine/io/file.h"

namespace seamoon::language {

// The files that a checkpoint's `.index.json` names, less those that hold only a decoder.
std::set<std::string> encoder_shards(const Path& index);

}  // namespace seamoon::language
