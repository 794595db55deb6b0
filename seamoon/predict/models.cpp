#include "seamoon/predict/models.h"

#include "seamoon/data/sharing.h"
#include "seamoon/model/check_encoder.h"

namespace seamoon {

void check_choice(const ModelChoice& choice) {
  require(choice.embeddings.empty() || exists(Path(choice.embeddings)),
          "{}: no such file or folder", choice.embeddings);
  if (!choice.encoder.empty()) family_of_encoder(choice.encoder);
}

void find_models(const ModelChoice& choice, const DownloadListener& listener, PredictJob& job) {
  const bool stored = !choice.embeddings.empty();
  job.embeddings = choice.embeddings;
  first_rank_first(job.ranks, [&] {
    job.model = find_model(choice.model, choice.config,
                           stored ? SpecialRows::wanted : SpecialRows::if_carried, listener);
    const ModelConfig& model = job.model.config;
    if (!choice.encoder.empty()) {
      const std::string_view given = embedding_model_of(family_of_encoder(choice.encoder));
      require(!model.reads_embeddings() || given == model.embedding_model,
              "{}: this is {}, and the network takes {}", choice.encoder, given,
              model.embedding_model);
      job.encoder = find_encoder(choice.encoder, listener);
    } else if (!stored && model.reads_embeddings()) {
      check_published_encoder(model);
      job.encoder = find_encoder(model.embedding_model, listener);
    }
  });
}

}  // namespace seamoon
