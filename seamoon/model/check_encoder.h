#pragma once

#include "seamoon/config.h"
#include "seamoon/language/architecture.h"

namespace seamoon {

// An Error unless the language model in `folder` makes the embeddings that the network takes.
inline void check_encoder(const Path& folder, const ModelConfig& model) {
  const language::Architecture encoder = language::read_architecture(folder);
  require(model.embedding_model == embedding_model_of(encoder.family) &&
              encoder.width == model.embedding_width,
          "{}: this is {}, {} wide, and the network takes {}, {} wide", folder.string(),
          name_of(encoder.family), encoder.width, model.embedding_model, model.embedding_width);
}

// The same for the published language model of its family, before gigabytes are downloaded.
inline void check_published_encoder(const ModelConfig& model) {
  const int width = parse_config("{}", {"Model_Configuration.emb_model=" + model.embedding_model})
                        .model.embedding_width;
  require(width == model.embedding_width,
          "the network takes embeddings {} wide, and the usual {}'s are {}; name the language "
          "model of its samples with --encoder",
          model.embedding_width, model.embedding_model, width);
}

}  // namespace seamoon
