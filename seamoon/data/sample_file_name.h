#pragma once

#include <filesystem>
#include <string>

namespace seamoon {

struct SampleFileName {
  std::string name;
  std::string model;  // empty if the file is not named as a sample is
};

// A sample's file is `{name}_{model}_data`; any other stem is a name alone.
inline SampleFileName name_and_model(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  for (const std::string model : {"ProstT5", "ProtT5", "ESM", "ESM3", "none"}) {
    const std::string ending = '_' + model + "_data";
    if (stem.ends_with(ending)) return {stem.substr(0, stem.size() - ending.size()), model};
  }
  return {stem, ""};
}

}  // namespace seamoon
