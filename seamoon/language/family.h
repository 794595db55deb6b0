#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace seamoon::language {

enum class Family : std::uint8_t { prost_t5, prot_t5, esm2 };

std::string_view name_of(Family family);  // "ProstT5", "ProtT5" or "ESM-2"
// The same as a configuration's `emb_model`, where ESM-2 is "ESM".
std::string_view embedding_model_of(Family family);

// The start token (ProtT5 has none), a token for each letter of either case, and the end token.
// Letters that the model was not trained on become X; any other character is an Error.
std::vector<std::int32_t> tokenise(std::string_view sequence, Family family);

}  // namespace seamoon::language
