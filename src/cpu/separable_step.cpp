#include "cpu/separable_step.h"

#include <algorithm>
#include <utility>

#include "kernels/elementwise/convert.h"

namespace tenrec {
namespace {

bool changes_nothing(const kernels::FilterAxis& axis, size_t input) {
  uint32_t position = 0;
  for (const kernels::Taps& taps : axis.outputs) {
    if (taps.first != position++ || taps.count != 1 || taps.divisor != 1) return false;
    if (!axis.weights.empty() && axis.weights[taps.weights] != 1) return false;
  }
  return position == 0 || position == input;
}

}  // namespace

Step separable_step(StepContext& context, kernels::Combine combine, std::vector<kernels::FilterAxis> axes,
                    double fill) {
  const Tensor& x = context.input(0);
  kernels::Filter filter{
      .combine = combine, .element_size = element_size(x.type()), .is_signed = !is_unsigned_integer(x.type())};
  if (x.type() != ElementType::String) kernels::convert(ElementType::Float64, &fill, x.type(), filter.fill.data(), 1);
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (changes_nothing(axes[axis], x.dim(axis))) {
      filter.channels *= x.dim(axis);
    } else {
      axes[axis].input = x.dim(axis);
      axes[axis].outer = std::exchange(filter.channels, 1);
      filter.axes.push_back(std::move(axes[axis]));
    }
  }
  if (filter.axes.empty()) return [bytes = x.bytes()](const Operands& io) { std::copy_n(io.in(0), bytes, io.out()); };

  const size_t channels = filter.channels;
  kernels::FilterPlan plan(std::move(filter));
  if (plan.accepts_pixel_stride() && channels == context.output().dim(x.rank() - 1)) context.allow_row_stride();
  context.request_scratch(plan.scratch_bytes());
  return [plan = std::move(plan), channels](const Operands& io) {
    plan.run(io.in(0), io.out(), io.row_stride(channels), io.scratch());
  };
}

}  // namespace tenrec
