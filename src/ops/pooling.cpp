// MaxPool(x) and AveragePool(x) are channels-last. MaxPoolIndices(x) is channels-first, since its indices say so.
#include <algorithm>
#include <cmath>

#include "kernels/reduce/order_key.h"
#include "ops/quantization.h"
#include "ops/registry.h"
#include "ops/separable_step.h"
#include "ops/window.h"

namespace tenrec {
namespace {

using kernels::Combine;
using kernels::FilterAxis;

Window window_of(const Attributes& attributes) {
  Window window(attributes, attributes.ints("kernel_shape"));
  window.may_overhang = true;
  return window;
}

void infer_windows(ShapeContext& context, size_t first_spatial_axis) {
  const Window window = window_of(context.attributes);
  Dims dims = context.dims(0);
  require(dims.size() == window.rank() + 2, "kernel_shape is {}, which doesn't suit an input of rank {}", window.taps,
          dims.size());
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    dims[first_spatial_axis + axis] = window.output_size(axis, dims[first_spatial_axis + axis]);
  }
  context.set_dims(0, dims);
}

// A mean divides by the taps that fall on the input, by those on the input or its padding, by all, or not at all.
enum class Divisor : uint8_t { InputTaps, PaddedTaps, AllTaps, One };

FilterAxis taps_inside(const kernels::WindowAxis& window, Divisor divisor) {
  FilterAxis axis{.dilation = window.dilation, .outputs = std::vector<kernels::Taps>(window.output)};
  const auto input = static_cast<int64_t>(window.input);
  const auto dilation = static_cast<int64_t>(window.dilation);
  int64_t start = -static_cast<int64_t>(window.pad_before);
  const auto taps_before = [&](int64_t position) {
    return std::min<int64_t>(divide_up(std::max<int64_t>(position - start, 0), dilation), window.taps);
  };
  for (kernels::Taps& taps : axis.outputs) {
    taps.first = static_cast<uint32_t>(start + taps_before(0) * dilation);
    taps.count = static_cast<uint32_t>(taps_before(input) - taps_before(0));
    if (divisor == Divisor::InputTaps) taps.divisor = taps.count;
    if (divisor == Divisor::PaddedTaps) taps.divisor = static_cast<uint32_t>(taps_before(input + window.pad_after));
    if (divisor == Divisor::AllTaps) taps.divisor = static_cast<uint32_t>(window.taps);
    start += static_cast<int64_t>(window.stride);
  }
  return axis;
}

// A table for each axis of the input.
std::vector<FilterAxis> window_tables(const StepContext& context, size_t first_spatial_axis, Divisor divisor) {
  const Window window = window_of(context.attributes);
  std::vector<FilterAxis> axes(window.rank() + 2);
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const size_t input = context.input(0).dim(first_spatial_axis + axis);
    axes[first_spatial_axis + axis] = taps_inside(window.along(axis, input), divisor);
  }
  return axes;
}

void infer_pool(ShapeContext& context) {
  if (!context.node.is("MaxPool") || !is_byte(context.type(0))) context.require_float(0);
  infer_windows(context, 1);
}

Step prepare_max_pool(StepContext& context) {
  const ElementType type = context.input(0).type();
  const double lowest = type == ElementType::Int8 ? -128 : type == ElementType::Uint8 ? 0 : -HUGE_VAL;
  return separable_step(context, Combine::Max, window_tables(context, 1, Divisor::One), lowest);
}

// With `sum`, which LpPool sets, it doesn't divide.
Step prepare_average_pool(StepContext& context) {
  const Attributes& attributes = context.attributes;
  const Divisor divisor = attributes.flag("sum")                  ? Divisor::One
                          : !attributes.flag("count_include_pad") ? Divisor::InputTaps
                          : attributes.flag("count_overhang")     ? Divisor::AllTaps
                                                                  : Divisor::PaddedTaps;
  return separable_step(context, Combine::Mean, window_tables(context, 1, divisor), 0);
}

void infer_max_pool_indices(ShapeContext& context) {
  context.set_type(0, ElementType::Int64);
  infer_windows(context, 2);
}

// Finds the first of the largest elements in a window.
struct MaximumSearch {
  struct Found {
    uint64_t key = 0;
    int64_t index = -1;  // It stays so for a window that lies wholly in the padding.
  };

  void search(const std::byte* x, const Ints& output, size_t axis, int64_t offset, int64_t index, Found& best) const {
    if (axis == axes.size()) {
      const uint64_t key = kernels::order_key(type, x, static_cast<size_t>(offset));
      if (best.index < 0 || key > best.key) best = {key, index};
      return;
    }
    const kernels::Taps taps = axes[axis].outputs.empty() ? kernels::Taps{static_cast<uint32_t>(output[axis]), 1}
                                                          : axes[axis].outputs[output[axis]];
    for (size_t tap = 0; tap < taps.count; ++tap) {
      const int64_t position = taps.first + static_cast<int64_t>(tap) * static_cast<int64_t>(axes[axis].dilation);
      search(x, output, axis + 1, offset + position * strides[axis], index + position * index_strides[axis], best);
    }
  }

  ElementType type;
  std::vector<FilterAxis> axes;
  Ints strides;
  Ints index_strides;
};

Step prepare_max_pool_indices(StepContext& context) {
  const Tensor& x = context.input(0);
  const Ints strides = dense_strides(x.shape());
  MaximumSearch maximum{x.type(), window_tables(context, 2, Divisor::One), strides, strides};
  if (context.attributes.flag("storage_order")) {
    for (size_t axis = 2; axis < x.rank(); ++axis) {
      maximum.index_strides[axis] = axis == 2 ? 1 : maximum.index_strides[axis - 1] * x.shape()[axis - 1];
    }
  }
  return [maximum = std::move(maximum), shape = context.output().shape(),
          output = Ints(x.rank())](const Operands& io) mutable {
    auto* indices = io.out<int64_t>();
    do {
      MaximumSearch::Found best;
      maximum.search(io.in(0), output, 0, 0, 0, best);
      *indices++ = best.index;
    } while (advance(output, shape));
  };
}

constexpr OpDef kOps[] = {
    {.name = "MaxPool", .infer = infer_pool, .prepare = prepare_max_pool},
    {.name = "AveragePool", .infer = infer_pool, .prepare = prepare_average_pool},
    {.name = "MaxPoolIndices", .infer = infer_max_pool_indices, .prepare = prepare_max_pool_indices},
};

}  // namespace

std::span<const OpDef> pooling_ops() { return kOps; }

}  // namespace tenrec
