// What samples are made from: each gives a job its names, `make` and `length_of`, or its encoder.
#pragma once

#include <memory>

#include "seamoon/hub/fetch.h"
#include "seamoon/precompute/precompute.h"

namespace seamoon {

enum class NeedsStructure : bool { no, yes };

// `proteins` must outlive the job.
PrecomputeJob job_for_proteins(const std::vector<Protein>& proteins,
                               NeedsStructure needs_structure);

struct CollectionFolders {
  std::string binaries = "data_test/bin_dance", alignments = "data_test/aln_dance";
};

// A collection with fewer than `least_motions` independent motions fails.
PrecomputeJob job_for_collections(const std::vector<std::string>& names,
                                  const CollectionFolders& folders, int least_motions);

struct EncoderChoice {
  std::string model;    // as `emb_model`; if empty, whatever `encoder` holds, or else the default
  std::string encoder;  // as for find_encoder(); if empty, `model` is downloaded
};

// Also fits the job to it. Collective over the job's ranks.
std::unique_ptr<language::Encoder> open_encoder(const EncoderChoice& choice, const Device& device,
                                                DType precision, const DownloadListener& listener,
                                                PrecomputeJob& job);

}  // namespace seamoon
