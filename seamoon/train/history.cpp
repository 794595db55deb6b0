#include "seamoon/train/history.h"

#include <algorithm>

#include "engine/rows.h"

namespace seamoon {
namespace {

constexpr std::int64_t kColumns = sizeof(EpochRecord) / sizeof(double);

}  // namespace

int History::best_epoch() const {
  if (epochs.empty()) return 0;
  return static_cast<int>(std::ranges::min_element(epochs, {}, &EpochRecord::validation_loss) -
                          epochs.begin()) +
         1;
}

std::string History::to_csv() const {
  std::string text = "epoch,train_loss,validation_loss,learning_rate,seconds,residues_per_second\n";
  for (int epoch = 0; const EpochRecord& record : epochs) {
    text += fmt::format("{},{:.9g},{:.9g},{:.9g},{:.6f},{:.0f}\n", ++epoch, record.training_loss,
                        record.validation_loss, record.learning_rate, record.seconds,
                        record.residues_per_second);
  }
  return text;
}

Tensor History::to_tensor() const {
  Tensor table = Tensor::empty({count(), kColumns}, DType::f64);
  std::ranges::copy(epochs, structs_of<EpochRecord>(table));
  return table;
}

History History::from_tensor(const Tensor& table) {
  require(table.rank() == 2 && table.extent(1) == kColumns && table.dtype() == DType::f64,
          "the history is not a table of {} columns", kColumns);
  return {{structs_of<EpochRecord>(table), structs_of<EpochRecord>(table) + table.extent(0)}};
}

}  // namespace seamoon
