// Small language models with seeded weights, in the files that Hugging Face publishes.
#pragma once

#include "engine/io/tensor_file.h"
#include "seamoon/language/architecture.h"

namespace seamoon::testing {

// Random letters of the twenty amino acids.
std::string seeded_sequence(int length);

// Two blocks. `width` is a multiple of 16.
language::Architecture tiny_architecture(language::Family family, int width);

// fp32, with Hugging Face's names.
TensorMap seeded_language_weights(const language::Architecture& sizes);

// Makes the folder, and writes config.json alone.
void write_language_config(const Path& folder, const language::Architecture& sizes);

// Writes config.json and model.safetensors of a tiny model, and returns the folder.
Path write_language_model(const Path& folder, language::Family family, int width);

}  // namespace seamoon::testing
