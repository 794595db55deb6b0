// EMBER3D: a backbone, its confidence and its distances, from one sequence.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "seamoon/ember3d/letters.h"
#include "seamoon/ember3d/parameters.h"
#include "seamoon/language/encoder.h"

namespace seamoon::ember3d {

enum class Pairwise : std::uint8_t {
  none,
  distances,  // mean_bin and distance_map
  all,        // those, and the logits of the four heads
};

// What is not asked for is not computed.
struct Request {
  bool coordinates = true;  // xyz and plddt
  Pairwise pairwise = Pairwise::distances;

  bool operator==(const Request&) const = default;
};

// Host tensors of fp32. Those that were not asked for are undefined.
struct Folded {
  Tensor xyz{};           // [L, 4, 3] in angstroms: N, CA, C, O
  Tensor plddt{};         // [L], meant to lie in 0..1 but not clamped
  Tensor mean_bin{};      // [L, L]: the expected distance bin, not symmetric
  Tensor distance_map{};  // [L, L]: 1.75 + 0.5 floor(mean_bin) angstroms, and 0 on the diagonal
  Tensor dist_logits{}, omega_logits{}, theta_logits{}, phi_logits{};  // [L, L, 42, 37, 37 or 19]
};

// What a T5 encoder makes of a sequence, as host tensors of fp32.
struct Features {
  Tensor embedding;  // [L, width]
  Tensor attention;  // [layers * heads, L, L], not symmetrised
};

class Network;  // seamoon/ember3d/network.h

// One thread at a time may use a Folder.
class Folder {
 public:
  // `weights` is a published `.model` file, or the same tensors as `.safetensors`. `precision` is
  // fp32 or bf16, and is that of the products on the pair array.
  Folder(const Path& weights, const Device& device, DType precision);

  [[nodiscard]] const InputSizes& inputs() const;

  // An Error unless the encoder is a T5 of the sizes that the weights were made for.
  static void check_encoder(const InputSizes& inputs, const language::Architecture& encoder);
  // Of weights that are checked, but not loaded.
  static InputSizes inputs_of(const Path& weights);

  // The most residues that fit the memory that was free when the weights had been loaded. So
  // on a GPU, load the encoder first.
  [[nodiscard]] int longest(const Request& request) const;

  // An Error unless the sequence has kShortest to longest() letters, all of kAlphabet.
  void check_sequence(std::string_view sequence, const Request& request) const;

  // Both make the checks above before any work. The encoder is on the same CPU or GPU.
  [[nodiscard]] Folded fold(std::string_view sequence, const language::Encoder& encoder,
                            const Request& request = {}) const;
  [[nodiscard]] Folded fold(std::string_view sequence, const Features& features,
                            const Request& request = {}) const;

  // The encoder runs faster on several short sequences together. This is how many of one length
  // are worth it, and fit the memory.
  [[nodiscard]] int group_size(int length, const Request& request) const;
  // Up to that many. On a GPU, a result depends on the others by rounding.
  [[nodiscard]] std::vector<Folded> fold_group(std::span<const std::string> sequences,
                                               const language::Encoder& encoder,
                                               const Request& request = {}) const;

 private:
  Device device_;
  std::shared_ptr<Network> network_;
  std::size_t free_bytes_, free_host_bytes_;
};

}  // namespace seamoon::ember3d
