#include "seamoon/data/special_rows.h"

namespace seamoon {

Tensor mean_special_rows(const SampleFolder& folder, std::span<const std::string> names) {
  constexpr std::size_t kMostSamples = 256;
  names = names.first(std::min(names.size(), kMostSamples));
  std::vector<double> mean;
  int width = 0;
  for (const std::string& name : names) {
    const Tensor embedding = folder.load(name, {width}).embedding;
    width = embedding.extent(1);
    mean.resize(2 * width);
    auto sum = mean.begin();
    for (const int row : {0, embedding.extent(0) - 1}) {
      const Tensor special = embedding.slice(row, 1).to(DType::f64);
      for (const double value : special.values<const double>()) *sum++ += value / names.size();
    }
  }
  return Tensor::from(mean, {2, width}).to(DType::f32);
}

}  // namespace seamoon
