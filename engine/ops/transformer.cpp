#include "engine/ops/transformer.h"

#include <array>
#include <cmath>
#include <numbers>

#include "engine/autograd.h"
#include "engine/ops/einstein.h"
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

void check_heads(int channels, int count) {
  require(count > 0 && channels % (count * kernels::Octet::kSize) == 0 &&
              channels / count <= kernels::Attention::kWidestHead,
          "attend: {} channels are not {} heads of a multiple of {}, up to {}", channels, count,
          kernels::Octet::kSize, kernels::Attention::kWidestHead);
}

// Runs an Attention or its gradient, whose result is `written`.
template <class Kernel>
void run_attention(Kernel kernel, std::int64_t gpu_words, const Tensor& written, const Rows& rows) {
  const Device& device = rows.device();
  const Tensor scratch = Tensor::empty(
      {device.is_gpu() ? gpu_words : device.info().threads * kernel.cpu_thread_words()}, DType::f32,
      device);
  kernel.scratch = scratch.data<float>();
  device.run(kernel);
  device.run(kernels::ClearGaps{rows.view(), matrix_of(written)});
}

// Third number `part` of each row.
kernels::Matrix third_of(const Tensor& qkv, int part) {
  return {qkv.raw() + part * qkv.extent(1) / 3 * size_of(qkv.dtype()), qkv.dtype(), qkv.extent(1)};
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

Residual add_and_normalise(const Tensor& total, const Tensor& branch, const Rows& rows,
                           const RowNorm& norm) {
  rows.check("add_and_normalise", total);
  rows.check("add_and_normalise", branch);
  const int count = rows.count(), width = total.extent(1);
  check_operand("add_and_normalise: the branch", branch, total.shape(), total);
  check_operand("add_and_normalise: the scale", norm.scale, {width}, total);
  check_operand("add_and_normalise: the shift", norm.shift, {width}, total);
  Residual result{rows.empty(width, DType::f32), rows.empty(width, branch.dtype())};
  const Tensor statistics = empty_structs<kernels::RowStatistics>(count, rows.device());
  rows.device().run(kernels::NormaliseRows{
      count, matrix_of(total), matrix_of(result.normal), norm.scale.data<float>(),
      norm.shift.data<float>(), norm.epsilon, matrix_of(branch), matrix_of(result.total),
      rows.view().tags, structs_of<kernels::RowStatistics>(statistics)});

  record({&result.total, &result.normal}, {total, branch, norm.scale, norm.shift},
         [=, sum = result.total, scale = norm.scale.detach()](const Gradients& d) {
           const Device& device = rows.device();
           const int teams = ceil_div(count, kernels::NormaliseRowsGradient::kTeamRows);
           const Tensor parts[] = {Tensor::empty({teams, width}, DType::f32, device),
                                   Tensor::empty({teams, width}, DType::f32, device)};
           device.run(kernels::NormaliseRowsGradient{
               count, matrix_of(sum), structs_of<kernels::RowStatistics>(statistics),
               scale.data<float>(), matrix_of(d.of_outputs[1]), matrix_of(d.of_outputs[0]),
               matrix_of(d.of_inputs[0]), matrix_of(d.of_inputs[1]), parts[0].data<float>(),
               parts[1].data<float>()});
           for (int i = 0; i < 2; ++i) {
             if (const Tensor& gradient = d.of_inputs[2 + i]; gradient.defined())
               device.run(kernels::SumParts{teams, matrix_of(parts[i]), gradient.data<float>()});
           }
         });
  return result;
}

PositionCode::PositionCode(int channels, const Device& device) {
  require(channels > 0, "positions need at least one channel");
  std::vector<std::int32_t> rates;
  for (int channel = 0; channel < kernels::padded(channels); channel += 2) {
    const double radians = std::pow(1e4, -static_cast<double>(channel) / channels);
    rates.push_back(static_cast<std::int32_t>(std::lround(radians * 0x1p31 / std::numbers::pi)));
  }
  rates_ = Tensor::from(rates, {std::ssize(rates)}).to(device);
}

Tensor PositionCode::encode(const Rows& rows) const {
  require(rates_.device().shares_memory_with(rows.device()),
          "the position code is on another device");
  Tensor y = rows.empty(2 * rates_.extent(0), DType::f32);
  rows.device().run(
      kernels::EncodePositions{rows.view(), rates_.data<std::int32_t>(), matrix_of(y)});
  return y;
}

void rotate_heads(const Tensor& x, const Rows& rows, const Tensor& frequencies) {
  rows.check("rotate_heads", x);
  const auto pairs = static_cast<int>(frequencies.size());
  require(pairs > 0 && x.extent(1) % (2 * pairs) == 0,
          "rotate_heads: {} channels are not heads of {}", x.extent(1), 2 * pairs);
  require(pairs <= kernels::RotateHeads::kMostPairs, "rotate_heads: heads of {} are wider than {}",
          2 * pairs, 2 * kernels::RotateHeads::kMostPairs);
  check_operand("rotate_heads: the list of frequencies", frequencies, {pairs}, x);
  rows.device().run(
      kernels::RotateHeads{rows.view(), matrix_of(x), pairs, frequencies.data<float>()});
}

Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Rows& rows,
              const Heads& heads, const Tensor& maps) {
  rows.check("attend", q);
  check_operand("attend: k", k, q.shape(), q);
  check_operand("attend: v", v, q.shape(), q);
  require(k.dtype() == q.dtype() && v.dtype() == q.dtype(), "attend: q, k and v differ in type");
  require(heads.scale > 0, "attend: the scale must be above 0, not {}", heads.scale);
  check_heads(q.extent(1), heads.count);
  const int reach = static_cast<int>(heads.bias.size()) / heads.count / 2;
  if (maps.defined()) {
    require(rows.slots() == 1 && rows.gap() == 0, "attend: only a lone sequence gives its maps");
    check_operand("attend: the room for the maps", maps, {heads.count, rows.count(), rows.count()},
                  q);
  }
  Tensor y = rows.empty(q.extent(1), q.dtype());
  const kernels::Attention kernel{
      .rows = rows.view(),
      .heads = heads.count,
      .q = matrix_of(q),
      .k = matrix_of(k),
      .v = matrix_of(v),
      .y = matrix_of(y),
      .scale = heads.scale,
      .bias = optional_floats("attend: the bias", heads.bias, {heads.count, 2 * reach + 1}, q),
      .reach = reach,
      .scores = maps.data<float>()};
  run_attention(kernel, 0, y, rows);
  if (maps.defined()) softmax(maps.to(rows.device()));
  return y;
}

Tensor attend_to_self(const Tensor& qkv, const Rows& rows, int heads) {
  rows.check("attend", qkv);
  require(qkv.extent(1) % 3 == 0, "attend: {} channels are not three equal parts", qkv.extent(1));
  const int channels = qkv.extent(1) / 3;
  check_heads(channels, heads);
  Tensor y = rows.empty(channels, qkv.dtype());
  const Tensor log_totals = needs_gradient(qkv)
                                ? Tensor::empty({heads, rows.count()}, DType::f32, rows.device())
                                : Tensor();
  const kernels::Attention kernel{
      .rows = rows.view(),
      .heads = heads,
      .q = third_of(qkv, 0),
      .k = third_of(qkv, 1),
      .v = third_of(qkv, 2),
      .y = matrix_of(y),
      .scale = std::sqrt(static_cast<float>(heads) / static_cast<float>(channels)),
      .bias = nullptr,
      .reach = 0,
      .log_totals = log_totals.data<float>()};
  run_attention(kernel, 0, y, rows);
  // `kept` holds the memory that the kernel points to.
  record({&y}, {qkv},
         [kernel, rows, kept = std::array{qkv.detach(), y, log_totals}](const Gradients& d) {
           const Tensor& dqkv = d.of_inputs[0];
           const kernels::AttentionGradient gradient{kernel, matrix_of(d.of_outputs[0]),
                                                     third_of(dqkv, 0), third_of(dqkv, 1),
                                                     third_of(dqkv, 2)};
           run_attention(gradient, gradient.gpu_words(), dqkv, rows);
         });
  return y;
}

}  // namespace seamoon
