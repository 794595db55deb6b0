#include "bench/onednn.h"

#ifdef SEAMOON_HAS_ONEDNN

#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "engine/random.h"
#include "kernels/cpu/convert.h"
#include "kernels/error.h"

namespace seamoon::bench {
namespace {

using kernels::cuda::LibraryCall;
using kernels::cuda::Pass;
using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

// Version 3 merged the two steps of describing a primitive.
template <class Primitive, class... Arguments>
auto describe(const auto& attributes, const auto& hint, const Arguments&... arguments) {
  return std::apply(
      [&](const auto&... forward) {
#if DNNL_VERSION_MAJOR >= 3
        return typename Primitive::primitive_desc(engine(), arguments..., forward..., attributes);
#else
        return typename Primitive::primitive_desc({arguments...}, attributes, engine(), forward...);
#endif
      },
      hint);
}

dnnl::memory random_memory(const Layout& layout, DType dtype) {
  dnnl::memory memory(layout, engine());
  Random random(1);
  std::vector<float> values(layout.get_size() / size_of(dtype));
  for (float& value : values) value = random.uniform(-1, 1);
  kernels::cpu::convert(memory.get_data_handle(), dtype, values.data(), DType::f32,
                        std::ssize(values));
  return memory;
}

void add_call(std::vector<LibraryCall>& calls, const std::string& name,
              const dnnl::primitive_desc& description, const std::vector<int>& operands,
              DType dtype, int repeats = 1) {
  if (std::string_view(description.impl_info_str()).starts_with("ref")) return;  // a plain loop
  std::unordered_map<int, dnnl::memory> arguments;
  for (const int operand : operands) {
    arguments[operand] =
        random_memory(description.query_md(dnnl::query::exec_arg_md, operand), dtype);
  }
  calls.push_back(
      {fmt::format("oneDNN {}.{} {}", dnnl::version()->major, dnnl::version()->minor, name),
       [=, primitive = dnnl::primitive(description), stream = dnnl::stream(engine())]() mutable {
         for (int i = 0; i < repeats; ++i) primitive.execute(stream, arguments);
         stream.wait();
       }});
}

void add_convolution(std::vector<LibraryCall>& calls, Pass pass, const kernels::ConvShape& shape,
                     Type type) {
  const int proteins = std::max(shape.rows / 282, 1), length = shape.rows / proteins;
  const Layout x({proteins, shape.in, 1, length}, type, Tag::any),
      y({proteins, shape.out, 1, length}, type, Tag::any);
  const Layout weight({shape.out, shape.in, 1, shape.taps}, type, Tag::any);
  const dnnl::memory::dims stride{1, 1}, left{0, shape.left()}, right{0, shape.taps / 2};
  const auto direct = dnnl::algorithm::convolution_direct;
  const dnnl::primitive_attr plain;
  const auto forward =
      describe<dnnl::convolution_forward>(plain, std::tuple(), dnnl::prop_kind::forward_training,
                                          direct, x, weight, y, stride, left, right);
  if (pass == Pass::forward) {
    add_call(calls, "convolution", forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST},
             shape.dtype);
  } else if (pass == Pass::data_gradient) {
    add_call(calls, "convolution",
             describe<dnnl::convolution_backward_data>(plain, std::tuple(forward), direct, x,
                                                       weight, y, stride, left, right),
             {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST}, shape.dtype);
  } else {
    add_call(calls, "convolution",
             describe<dnnl::convolution_backward_weights>(plain, std::tuple(forward), direct, x,
                                                          weight, y, stride, left, right),
             {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST}, shape.dtype);
  }
}

void add_products(std::vector<LibraryCall>& calls, Pass pass, const kernels::ConvShape& shape,
                  Type type) {
  const bool over_rows = pass == Pass::weight_gradient;
  const int m = over_rows ? shape.out : shape.rows,
            n = pass == Pass::forward ? shape.out : shape.in;
  const int k = over_rows ? shape.rows : pass == Pass::forward ? shape.in : shape.out;
  const auto product = describe<dnnl::matmul>(
      dnnl::primitive_attr(), std::tuple(), Layout({m, k}, type, over_rows ? Tag::ba : Tag::ab),
      Layout({k, n}, type, over_rows ? Tag::ab : Tag::any), Layout({m, n}, type, Tag::ab));
  add_call(calls, "products", product, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, shape.dtype,
           shape.taps);
}

}  // namespace

std::vector<LibraryCall> onednn_calls(Pass pass, const kernels::ConvShape& shape, int threads) {
  // On TBB it would take every core, and sequentially one, whatever `threads` is.
  if (DNNL_CPU_THREADING_RUNTIME != DNNL_RUNTIME_OMP) return {};
  omp_set_num_threads(threads);
  std::vector<LibraryCall> calls;
  for (const auto add : {add_convolution, add_products}) {
    try {
      add(calls, pass, shape, shape.dtype == DType::bf16 ? Type::bf16 : Type::f32);
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented) throw;
    }
  }
  return calls;
}

}  // namespace seamoon::bench

#else

std::vector<seamoon::kernels::cuda::LibraryCall> seamoon::bench::onednn_calls(
    kernels::cuda::Pass, const kernels::ConvShape&, int) {
  return {};
}

#endif
