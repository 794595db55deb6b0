// What a file holds, as the library understands it.
#pragma once

#include <string>
#include <vector>

#include "engine/io/file.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

struct Description {
  std::string text;                     // lines for a person to read
  std::vector<std::string> failures{};  // the records that are refused
};

// Of any file that a command reads, or of a folder of proteins, of samples or of a language model.
Description describe_file(const Path& path);

// The records of a sample, of a folder of them, or of anything that read_proteins() takes.
ProteinRecords records_of_file(const Path& path);

}  // namespace seamoon
