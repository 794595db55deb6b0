// Which network and which language model a prediction runs.
#pragma once

#include "seamoon/predict/predict.h"

namespace seamoon {

struct ModelChoice {
  std::string model = kDefaultModel, config;  // as for find_model()
  // Stored embeddings, or a language model as for find_encoder(); with neither, the network's own.
  std::string embeddings, encoder;
};

// All that can be checked without a download.
void check_choice(const ModelChoice& choice);

// Sets the job's model, embeddings and encoder, and downloads what is missing. Collective.
void find_models(const ModelChoice& choice, const DownloadListener& listener, PredictJob& job);

}  // namespace seamoon
