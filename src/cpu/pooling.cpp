#include <algorithm>
#include <cmath>

#include "cpu/operators.h"
#include "cpu/separable_step.h"
#include "kernels/reduce/order_key.h"
#include "ops/pooling.h"

namespace tenrec {
namespace {

using enum Pool::Input;
using kernels::Combine;
using kernels::FilterAxis;

Step prepare_max_pool(StepContext& context) {
  const ElementType type = context.input(kInput).type();
  const double lowest = type == ElementType::Int8 ? -128 : type == ElementType::Uint8 ? 0 : -HUGE_VAL;
  return separable_step(context, Combine::Max, window_tables(context, 1), lowest);
}

Step prepare_average_pool(StepContext& context) {
  return separable_step(context, Combine::Mean, window_tables(context, 1), 0);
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
  const Tensor& x = context.input(kInput);
  const Ints strides = dense_strides(x.shape());
  MaximumSearch maximum{x.type(), window_tables(context, 2), strides, strides};
  if (context.node.as<Pool>().column_major) {
    for (size_t axis = 2; axis < x.rank(); ++axis) {
      maximum.index_strides[axis] = axis == 2 ? 1 : maximum.index_strides[axis - 1] * x.shape()[axis - 1];
    }
  }
  return [maximum = std::move(maximum), shape = context.output().shape(),
          output = Ints(x.rank())](const Operands& io) mutable {
    auto* indices = io.out<int64_t>();
    do {
      MaximumSearch::Found best;
      maximum.search(io.in(kInput), output, 0, 0, 0, best);
      *indices++ = best.index;
    } while (advance(output, shape));
  };
}

constexpr CpuOp kOps[] = {
    {.name = "MaxPool", .prepare = prepare_max_pool},
    {.name = "AveragePool", .prepare = prepare_average_pool},
    {.name = "MaxPoolIndices", .prepare = prepare_max_pool_indices},
};

}  // namespace

std::span<const CpuOp> cpu_pooling_ops() { return kOps; }

}  // namespace tenrec
