#pragma once

#include <string>
#include <vector>

namespace seamoon {

// For each name, the start of a file name that is safe on any system and in any shell. No two are
// the same, even where case is ignored. A name that is safe already is kept, unless an earlier one
// differs from it only in case.
std::vector<std::string> file_stems(const std::vector<std::string>& names);

// Whether the name is safe as it is.
bool is_file_stem(const std::string& name);

}  // namespace seamoon
