// Configurations that point at data to train on.
#pragma once

#include <string>
#include <vector>

#include "seamoon/config.h"
#include "seamoon/data/sample.h"

namespace seamoon::testing {

// Writes a few synthetic proteins and their lists into `folder`. The network is small.
Config small_training_set(const Path& folder, int proteins = 10);

// The seven published samples, and the paper's settings with them as both sets.
SampleFolder published_samples();
std::vector<std::string> published_names();
Config published_training_set();
// Of "ProstT5_5ref" or "ProstT5".
Path published_weights(std::string_view model);

}  // namespace seamoon::testing
