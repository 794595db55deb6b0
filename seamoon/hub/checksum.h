#pragma once

#include <string>
#include <string_view>

namespace seamoon::hub {

// A digest in lower-case hexadecimal: git's object id (40 digits) or SHA-256 (64 digits).
bool is_digest(std::string_view text);

std::string git_object_id(std::string_view content);
std::string sha256(std::string_view content);

// By the kind that `digest` is.
bool has_digest(std::string_view content, std::string_view digest);

}  // namespace seamoon::hub
