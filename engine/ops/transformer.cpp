#include "engine/ops/transformer.h"

#include "kernels/kernel.h"

namespace seamoon {
namespace {

void check_input(std::string_view op, const Tensor& x) {
  if (x.rank() != 2 || x.extent(1) == 0 || x.extent(1) % kernels::kChannelMultiple != 0 ||
      x.dtype() > DType::bf16) {
    fail("{}: expected rows of a multiple of {} fp32 or bf16 values, not {} of {}", op,
         kernels::kChannelMultiple, to_string(x.shape()), name_of(x.dtype()));
  }
}

void check_operand(std::string_view what, const Tensor& operand, const Shape& shape,
                   const Tensor& input) {
  if (operand.shape() != shape)
    fail("{} is {}, not {}", what, to_string(operand.shape()), to_string(shape));
  require(operand.device().shares_memory_with(input.device()), "{} is on another device", what);
}

// Null for an undefined tensor.
const float* optional_floats(std::string_view what, const Tensor& operand, const Shape& shape,
                             const Tensor& input) {
  if (operand.defined()) check_operand(what, operand, shape, input);
  return operand.data<float>();
}

void run_linear(const Tensor& y, const Tensor& x, const Dense& layer, Nonlinearity f,
                bool accumulate) {
  check_input("linear", x);
  check_input("linear", y);
  check_operand("linear: the weight", layer.weight, {y.extent(1), x.extent(1)}, x);
  check_operand("linear: the result", y, {x.extent(0), y.extent(1)}, x);
  const Device& device = x.device();
  const DType stored = layer.weight.dtype();
  require(device.is_gpu() ? stored == x.dtype() : stored <= DType::f16,
          "linear: {} cannot multiply {} by weights of {}", device.info().name, name_of(x.dtype()),
          name_of(stored));
  kernels::Linear kernel{.rows = x.extent(0),
                         .x = matrix_of(x),
                         .weight = matrix_of(layer.weight),
                         .bias = optional_floats("linear: the bias", layer.bias, {y.extent(1)}, x),
                         .nonlinearity = f,
                         .accumulate = accumulate,
                         .y = matrix_of(y)};
  const std::int64_t words =
      device.is_gpu()
          ? kernel.gpu_words()
          : kernel.cpu_input_words() + device.info().threads * kernel.cpu_thread_words();
  const Tensor scratch = Tensor::empty({words}, DType::f32, device);
  kernel.scratch = scratch.data<float>();
  if (kernel.rows > 0) device.run(kernel);
}

}  // namespace

Tensor look_up(const Tensor& table, std::span<const std::int32_t> tokens, float scale) {
  require(table.rank() == 2 && table.dtype() <= DType::f16,
          "look_up: the table must be a matrix of fp32, bf16 or fp16");
  for (const std::int32_t token : tokens) {
    require(token >= 0 && token < table.extent(0), "look_up: there is no token {} among {}", token,
            table.extent(0));
  }
  const Device& device = table.device();
  const Tensor ids =
      Tensor::from(std::vector(tokens.begin(), tokens.end()), {std::ssize(tokens)}).to(device);
  Tensor y = Tensor::empty({ids.size(), table.extent(1)}, DType::f32, device);
  device.run(kernels::LookUpTokens{y.extent(0), ids.data<std::int32_t>(), matrix_of(table),
                                   matrix_of(y), scale});
  return y;
}

Tensor linear(const Tensor& x, const Dense& layer, Nonlinearity f) {
  require(x.rank() == 2 && layer.weight.rank() == 2, "linear: the operands must be matrices");
  Tensor y = Tensor::empty({x.extent(0), layer.weight.extent(0)}, x.dtype(), x.device());
  run_linear(y, x, layer, f, false);
  return y;
}

void add_linear(const Tensor& total, const Tensor& x, const Dense& layer) {
  require(total.dtype() == DType::f32, "linear: the total is {}, not fp32", name_of(total.dtype()));
  run_linear(total, x, layer, Nonlinearity::none, true);
}

Tensor normalise_rows(const Tensor& x, const RowNorm& norm, DType dtype) {
  check_input("normalise_rows", x);
  check_operand("normalise_rows: the scale", norm.scale, {x.extent(1)}, x);
  Tensor y = Tensor::empty(x.shape(), dtype, x.device());
  check_input("normalise_rows", y);
  x.device().run(kernels::NormaliseRows{
      x.extent(0), matrix_of(x), matrix_of(y), norm.scale.data<float>(),
      optional_floats("normalise_rows: the shift", norm.shift, {x.extent(1)}, x), norm.epsilon});
  return y;
}

void rotate_heads(const Tensor& x, const Rows& rows, const Tensor& frequencies) {
  rows.check("rotate_heads", x);
  const auto pairs = static_cast<int>(frequencies.size());
  require(pairs > 0 && x.extent(1) % (2 * pairs) == 0,
          "rotate_heads: {} channels are not heads of {}", x.extent(1), 2 * pairs);
  check_operand("rotate_heads: the list of frequencies", frequencies, {pairs}, x);
  rows.device().run(
      kernels::RotateHeads{rows.view(), matrix_of(x), pairs, frequencies.data<float>()});
}

Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Rows& rows,
              const Heads& heads) {
  rows.check("attend", q);
  check_operand("attend: k", k, q.shape(), q);
  check_operand("attend: v", v, q.shape(), q);
  require(k.dtype() == q.dtype() && v.dtype() == q.dtype(), "attend: q, k and v differ in type");
  require(rows.gap() == 0, "attend: the rows must have no gaps");
  require(heads.scale > 0, "attend: the scale must be above 0, not {}", heads.scale);
  require(heads.count > 0 && q.extent(1) % (heads.count * kernels::Octet::kSize) == 0 &&
              q.extent(1) / heads.count <= kernels::Attention::kWidestHead,
          "attend: {} channels are not {} heads of a multiple of {}, up to {}", q.extent(1),
          heads.count, kernels::Octet::kSize, kernels::Attention::kWidestHead);
  const int reach = static_cast<int>(heads.bias.size()) / heads.count / 2;
  const Device& device = rows.device();
  Tensor y = rows.empty(q.extent(1), q.dtype());
  kernels::Attention kernel{
      .rows = rows.view(),
      .heads = heads.count,
      .q = matrix_of(q),
      .k = matrix_of(k),
      .v = matrix_of(v),
      .y = matrix_of(y),
      .scale = heads.scale,
      .bias = optional_floats("attend: the bias", heads.bias, {heads.count, 2 * reach + 1}, q),
      .reach = reach};
  const std::int64_t words =
      device.is_gpu() ? 0 : device.info().threads * kernel.cpu_thread_words();
  const Tensor scratch = Tensor::empty({words}, DType::f32, device);
  kernel.scratch = scratch.data<float>();
  device.run(kernel);
  return y;
}

}  // namespace seamoon
