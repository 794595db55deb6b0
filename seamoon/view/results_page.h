// `index.html`: one page, with no outside resource, on which to look through the motions.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "seamoon/proteins/geometry.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

// The model of normal modes. The page knows this name, and then words its notes for them.
inline constexpr const char* kElasticNetworkModel = "elastic network";

struct ResultsPage {
  std::string model;
  int motions_each = 0;
  std::vector<const Protein*> proteins;
  // Asked once for each protein, in order, so that only one's motions are in memory.
  std::function<std::vector<VectorField>(std::size_t index)> motions_of;
  std::vector<std::string> failures{};
};

// A page that would pass 64 MB draws every second residue, or third, and says so.
void write_results_page(const Path& path, const ResultsPage& page);

}  // namespace seamoon
