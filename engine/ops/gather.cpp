#include "engine/ops/gather.h"

#include <cstring>

#include "kernels/cpu/convert.h"
#include "kernels/kernel.h"

namespace seamoon {

void Table::check(std::string_view op, const Rows& rows) const {
  require(values.device().shares_memory_with(rows.device()), "{}: the table is on another device",
          op);
  require(values.dtype() <= DType::f16 && dtype <= DType::bf16,
          "{}: cannot read a table of {} as {}", op, name_of(values.dtype()), name_of(dtype));
  require(values.rank() == 2 && values.extent(1) % kernels::kChannelMultiple == 0,
          "{}: a table's rows need a multiple of {} channels", op, kernels::kChannelMultiple);
}

Tensor gather(const Table& table, const Rows& rows) {
  table.check("gather", rows);
  Tensor y = rows.empty(table.values.extent(1), table.dtype);
  rows.device().run(kernels::GatherRows{rows.view(), matrix_of(table.values), matrix_of(y),
                                        table.noise, table.noise_key});
  return y;
}

void fill_table(const Tensor& table_rows, const Tensor& values) {
  const bool on_gpu = table_rows.device().is_gpu();
  if (table_rows.shape() == values.shape() && (!on_gpu || table_rows.dtype() == values.dtype())) {
    return table_rows.copy_from(values);
  }
  if (on_gpu) {
    const Tensor staged = Tensor::empty(table_rows.shape(), table_rows.dtype());
    fill_table(staged, values);
    table_rows.copy_from(staged);
    return table_rows.device().synchronize();
  }
  if (values.rank() != 2 ||
      table_rows.shape() != Shape{values.extent(0), kernels::padded(values.extent(1))}) {
    fail("{} does not fit {} of a table", to_string(values.shape()), to_string(table_rows.shape()));
  }
  std::memset(table_rows.raw(), 0, table_rows.bytes());
  const kernels::Matrix to = matrix_of(table_rows), from = matrix_of(values);
  for (int row = 0; row < values.extent(0); ++row) {
    kernels::cpu::convert(to.row(row), to.dtype, from.row(row), from.dtype, from.width);
  }
}

}  // namespace seamoon
