// What a file holds, as the library understands it.
#pragma once

#include <string>

#include "engine/io/file.h"

namespace seamoon {

// Lines for a person to read, about weights, a sample, other tensors, a configuration or a list.
std::string describe_file(const Path& path);

// The file's records: ">name", then the sequence on one line.
std::string fasta_of_file(const Path& path);

}  // namespace seamoon
