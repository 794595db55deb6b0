#include "seamoon/ember3d/folder.h"

#include "engine/io/tensor_file.h"
#include "kernels/cpu/host_memory.h"
#include "seamoon/ember3d/network.h"

namespace seamoon::ember3d {
namespace {

std::shared_ptr<Network> load(const Path& path, const Device& device, DType precision) {
  require(precision <= DType::bf16, "EMBER3D runs in fp32 or bf16, not {}", name_of(precision));
  const TensorMap tensors = read_tensor_file(path).tensors;
  return about(path.string(),
               [&] { return std::make_shared<Network>(tensors, device, precision); });
}

void check_feature(std::string_view name, const Tensor& values, const Shape& shape) {
  require(values.shape() == shape && values.dtype() == DType::f32,
          "the {} must be {} of fp32, not {} of {}", name, to_string(shape),
          to_string(values.shape()), name_of(values.dtype()));
}

}  // namespace

Folder::Folder(const Path& weights, const Device& device, DType precision)
    : device_(device),
      network_(load(weights, device, precision)),
      free_bytes_(device.backend().free_bytes()),
      free_host_bytes_(kernels::cpu::free_host_bytes()) {}

const InputSizes& Folder::inputs() const { return network_->sizes(); }

InputSizes Folder::inputs_of(const Path& weights) {
  const TensorMap tensors = read_tensor_file(weights).tensors;
  return about(weights.string(), [&] { return check_parameters(tensors); });
}

void Folder::check_encoder(const InputSizes& inputs, const language::Architecture& encoder) {
  require(encoder.family != language::Family::esm2, "EMBER3D needs ProtT5 or ProstT5, not {}",
          name_of(encoder.family));
  require(encoder.width == inputs.width && encoder.blocks * encoder.heads == inputs.maps,
          "these EMBER3D weights need an encoder of width {} with {} attention maps, and this {} "
          "has width {} and {} maps",
          inputs.width, inputs.maps, name_of(encoder.family), encoder.width,
          encoder.blocks * encoder.heads);
}

int Folder::longest(const Request& request) const {
  constexpr double kShare = 0.9;  // the rest is for the encoder's work, and for the caller
  const auto fits = [&](int length) {
    const double work = Network::working_bytes(length, device_);
    const double on_host = Network::result_bytes(length, request) + (device_.is_gpu() ? 0 : work);
    return work <= kShare * static_cast<double>(free_bytes_) &&
           on_host <= kShare * static_cast<double>(free_host_bytes_);
  };
  int length = 0;
  for (int step = kLongest; step > 0 && length < kLongest; step /= 2)
    length += fits(length + step) ? step : 0;
  return length;
}

void Folder::check_sequence(std::string_view sequence, const Request& request) const {
  check_letters(sequence);
  const int most = longest(request);
  require(std::ssize(sequence) <= most, "{} residues are too many: the free memory of {} holds {}",
          sequence.size(), device_.info().name, most);
}

Folded Folder::fold(std::string_view sequence, const language::Encoder& encoder,
                    const Request& request) const {
  const std::string lone(sequence);
  return fold_group({&lone, 1}, encoder, request).at(0);
}

// A group's memory is less than that of one protein with all its tokens.
int Folder::group_size(int length, const Request& request) const {
  constexpr int kGroupTokens = 512;
  return std::max(std::min(kGroupTokens, longest(request)) / (length + 1), 1);
}

std::vector<Folded> Folder::fold_group(std::span<const std::string> sequences,
                                       const language::Encoder& encoder,
                                       const Request& request) const {
  check_encoder(inputs(), encoder.architecture());
  for (const std::string& sequence : sequences) {
    check_sequence(sequence, request);
    require(std::ssize(sequences) <= group_size(static_cast<int>(sequence.size()), request),
            "{} sequences of {} residues are too many for one group", sequences.size(),
            sequence.size());
  }
  // A lone protein's maps take the memory that its pair arrays will have. A group's outlast a fold.
  const Inputs& inputs = network_->inputs();
  const std::vector<Encoded> group =
      sequences.size() > 1 ? inputs.encode(sequences, encoder, device_) : std::vector<Encoded>();
  std::vector<Folded> results(sequences.size());
  for (std::size_t n = 0; n < results.size(); ++n) {
    const auto start = [&](State& state) {
      inputs.project(state,
                     group.empty() ? inputs.encode(sequences, encoder, state.device)[0] : group[n]);
    };
    results[n] = network_->run(sequences[n], start, request);
  }
  return results;
}

Folded Folder::fold(std::string_view sequence, const Features& features,
                    const Request& request) const {
  check_sequence(sequence, request);
  const std::int64_t length = std::ssize(sequence);
  check_feature("embedding", features.embedding, {length, inputs().width});
  check_feature("attention", features.attention, {inputs().maps, length, length});
  return network_->run(
      sequence, [&](State& state) { network_->inputs().project(state, features); }, request);
}

}  // namespace seamoon::ember3d
