// From sequences and structures to motions that people can look at.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/ranks.h"
#include "seamoon/hub/models.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

// The inputs' proteins. One that is too short to have a motion is among the failures.
ProteinRecords read_movable_proteins(const std::vector<Path>& inputs);

// An Error if predict() could not use the folder. It is for before anything is downloaded.
void require_usable_for_predict(const Path& folder);

struct PredictJob {
  Path folder;
  bool torque = false;  // also write each motion's four torque-free orientations
  Model model;
  // Either stored embeddings, or the folder of the language model that computes them. A network
  // that reads no embeddings uses neither.
  Path embeddings{};
  Path encoder{};
  Device device;
  DType precision = DType::f32;
  // Told of the residues that this rank has dealt with since the last call, and of how many of
  // those were computed in this run.
  std::function<void(std::int64_t residues, std::int64_t computed)> progress{};
  Ranks ranks{};  // that share the work, and all see the folder
  // Told first how many residues fall to this rank.
  std::function<void(std::int64_t residues)> started{};
  std::string note{};  // for the page, after the model's name
};

struct PredictSummary {
  int done = 0;
  int reused = 0;                       // of those, from an earlier run
  int substituted = 0;                  // of those, whose stored embedding lacked a special row
  std::vector<std::string> failures{};  // the records' own first, then in the proteins' order
  std::string remark{};                 // as Ledger::close()
};

// Fills the folder, holding one batch's embeddings at a time. A protein that fails does not stop
// the others. Every rank gets the counts and the failures.
PredictSummary predict(const PredictJob& job, const ProteinRecords& records);

}  // namespace seamoon
