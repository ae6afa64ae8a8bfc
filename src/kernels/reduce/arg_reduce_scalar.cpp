#include <cmath>
#include <cstring>

#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "kernels/reduce/arg_reduce.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

// The position of the extreme among elements of any type that are `stride` bytes apart.
int64_t search_line(const ArgReduction& plan, const std::byte* x, size_t stride) {
  const ElementType wide = wide_type(plan.type);
  alignas(kWideSize) std::byte best[kWideSize], value[kWideSize], outcome[kWideSize];
  size_t position = 0;
  for (size_t step = 0; step < plan.shape.length; ++step) {
    const size_t index = plan.last ? plan.shape.length - 1 - step : step;
    convert(plan.type, x + index * stride, wide, value, 1);
    if (wide == ElementType::Float64 && std::isnan(load_as<double>(value))) return static_cast<int64_t>(index);
    if (step > 0) {
      apply_wide(plan.smallest ? BinaryOp::Less : BinaryOp::Greater, wide, {.a = value, .b = best, .y = outcome}, 1);
      if (load_as<uint64_t>(outcome) == 0) continue;
    }
    std::memcpy(best, value, kWideSize);
    position = index;
  }
  return static_cast<int64_t>(position);
}

}  // namespace

void ArgReduction::search_wide(const std::byte* x, int64_t* y, size_t begin, size_t end) const {
  const size_t size = element_size(type);
  const size_t slice = shape.length * shape.inner;
  for (size_t index = begin * shape.inner; index < end * shape.inner; ++index) {
    y[index] = search_line(*this, x + (index / shape.inner * slice + index % shape.inner) * size, shape.inner * size);
  }
}

}  // namespace tenrec::kernels
