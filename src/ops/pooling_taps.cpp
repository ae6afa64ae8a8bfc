#include <algorithm>

#include "base/checked.h"
#include "ops/pooling.h"

namespace tenrec {
namespace {

using kernels::FilterAxis;
using Divisor = Pool::Divisor;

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

}  // namespace

std::vector<FilterAxis> window_tables(const ConcreteNode& pool, size_t first_spatial_axis) {
  const auto& [window, divisor, column_major] = pool.node.as<Pool>();
  std::vector<FilterAxis> axes(window.rank() + 2);
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const size_t input = pool.input(Pool::kInput).dim(first_spatial_axis + axis);
    axes[first_spatial_axis + axis] = taps_inside(window.along(axis, input), divisor);
  }
  return axes;
}

}  // namespace tenrec
