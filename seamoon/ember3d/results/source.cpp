#include "seamoon/ember3d/results/source.h"

#include <memory>

#include "engine/io/safetensors.h"
#include "seamoon/data/fingerprint.h"

namespace seamoon::ember3d {
namespace {

// `input` is an Encoder or Features.
template <class Input>
Source source_of(const Folder& folder, std::shared_ptr<const Input> input, std::string origin) {
  return {std::move(origin),
          [folder, input = std::move(input)](std::string_view sequence, const Request& request) {
            return folder.fold(sequence, *input, request);
          },
          [folder](const Request& request) { return folder.longest(request); }};
}

// In bf16 a GPU rounds the convolutions' operands and the CPU does not. A mutant from one against a
// wild type from the other would score that difference.
std::string origin_of(const Path& weights, const Device& device, DType precision) {
  return fmt::format("{} {}{}\n", fingerprint(map_file(weights).bytes()), name_of(precision),
                     precision == DType::bf16 && device.is_gpu() ? " on a GPU" : "");
}

}  // namespace

Source encoder_source(const Path& weights, const Path& encoder, const Device& device,
                      DType precision) {
  const language::Architecture architecture = language::read_architecture(encoder);
  // Checked before gigabytes are loaded. The weights come after, to see the memory that is left.
  const InputSizes inputs = Folder::inputs_of(weights);
  about(encoder.string(), [&] { Folder::check_encoder(inputs, architecture); });
  const auto loaded = std::make_shared<const language::Encoder>(encoder, device, precision);
  const Folder folder(weights, device, precision);
  Source source =
      source_of(folder, loaded, origin_of(weights, device, precision) + encoder_stamp(encoder));
  source.group_size = std::bind_front(&Folder::group_size, folder);
  source.fold_group = [folder, loaded](std::span<const std::string> sequences,
                                       const Request& request) {
    return folder.fold_group(sequences, *loaded, request);
  };
  return source;
}

StoredFeatures read_features(const Path& path) {
  const TensorFile file = read_safetensors(path);
  return about(path.string(), [&] {
    const auto letters = file.metadata.find("sequence");
    require(letters != file.metadata.end(), "its metadata have no 'sequence'");
    const auto tensor = [&](const std::string& name) {
      const auto found = file.tensors.find(name);
      require(found != file.tensors.end(), "it has no tensor '{}'", name);
      require(is_floating(found->second.dtype()), "'{}' is {}, not a floating type", name,
              name_of(found->second.dtype()));
      const Tensor values = found->second.to(DType::f32);
      require(!find_non_finite(values), "'{}' has NaN or infinity", name);
      return values;
    };
    return StoredFeatures{path, letters->second, {tensor("embedding"), tensor("attention")}};
  });
}

Source features_source(const Path& weights, const StoredFeatures& stored, const Device& device,
                       DType precision) {
  const Folder folder(weights, device, precision);
  return source_of(
      folder, std::make_shared<const Features>(stored.features),
      origin_of(weights, device, precision) + fingerprint(map_file(stored.path).bytes()));
}

}  // namespace seamoon::ember3d
