// What a model's config.json says.
#pragma once

#include "engine/io/file.h"
#include "seamoon/language/family.h"

namespace seamoon::language {

struct Architecture {
  Family family = Family::prost_t5;
  int vocabulary = 0, blocks = 0, width = 0, heads = 0, head_width = 0, hidden_width = 0;
  float epsilon = 0;
  float token_scale = 1;
  int distance_buckets = 0, most_distance = 0;  // T5's relative positions
};

// Reads no weights. An Error unless the folder holds one of the three families.
Architecture read_architecture(const Path& folder);

}  // namespace seamoon::language
