#pragma once

#include <string>
#include <vector>

#include "engine/io/file.h"

namespace seamoon {

// One name a line, or a table whose first column is the name. In order, each name once.
std::vector<std::string> read_name_list(const Path& path);

}  // namespace seamoon
