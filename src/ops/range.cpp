// Range(start, limit, delta).
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/elementwise/convert.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

double real_of(const Tensor& scalar) {
  double value = 0;
  kernels::convert(scalar.type(), scalar.data(), Float64, &value, 1);
  return value;
}

Dim range_length(const ShapeContext& context) {
  const bool concrete = context.has_data(0) && context.has_data(1) && context.has_data(2);
  if (is_float(context.type(0))) {
    if (!concrete) return context.unknown();
    const double span = real_of(context.data(1)) - real_of(context.data(0));
    const double steps = span / real_of(context.data(2));
    require(std::fabs(steps) < 0x1p62, "a range of {} in steps of {} has no length", span, real_of(context.data(2)));
    return static_cast<int64_t>(std::max(std::ceil(steps), 0.0));
  }
  const Dim delta = context.contents(2)[0];
  if (!delta.is_number()) return context.unknown();
  require(delta != 0, "delta is 0");
  const Dim start = context.contents(0)[0];
  const Dim limit = context.contents(1)[0];
  const bool rising = delta.number() > 0;
  if (!concrete) return max(ceil_divide(rising ? limit - start : start - limit, rising ? delta : 0 - delta), 0);
  // Unsigned, since the ends may be further apart than int64 reaches.
  if (rising ? limit.number() <= start.number() : limit.number() >= start.number()) return 0;
  const uint64_t sign = rising ? 1 : UINT64_MAX;
  const uint64_t span = (static_cast<uint64_t>(limit.number()) - static_cast<uint64_t>(start.number())) * sign;
  return static_cast<int64_t>(std::min<uint64_t>(divide_up(span, delta.number() * sign), INT64_MAX));
}

void infer_range(ShapeContext& context) {
  require(is_float(context.type(0)) || is_integer(context.type(0)), "a range of {} makes no sense", context.type(0));
  for (size_t input = 0; input < 3; ++input) {
    context.require_same_type(0, input);
    if (!context.has_rank(input) || !product(context.dims(input)).is_number())
      return context.set_dims(0, {context.unknown()});
    require(product(context.dims(input)) == 1, "input {} must be one number, but has shape {}", input,
            context.dims(input));
  }
  context.set_dims(0, {range_length(context)});
}

template <class Wide>
Step write_range(ElementType wide_type, const Tensor& output, Wide start, Wide delta) {
  return [=, type = output.type(), count = output.count()](const Operands& io) {
    std::array<Wide, 64> block{};
    for (size_t done = 0; done < count; done += block.size()) {
      const size_t length = std::min(block.size(), count - done);
      for (size_t index = 0; index < length; ++index) block[index] = start + static_cast<Wide>(done + index) * delta;
      kernels::convert(wide_type, block.data(), type, io.out() + done * element_size(type), length);
    }
  };
}

Step prepare_range(StepContext& context) {
  const Tensor& start = context.input(0);
  const Tensor& delta = context.input(2);
  if (is_float(start.type())) return write_range<double>(Float64, context.output(), real_of(start), real_of(delta));
  return write_range<uint64_t>(Int64, context.output(), start.to_ints()[0], delta.to_ints()[0]);
}

constexpr OpDef kOps[] = {
    {.name = "Range", .shape_inputs = slots(0, 1, 2), .infer = infer_range, .prepare = prepare_range},
};

}  // namespace

std::span<const OpDef> range_ops() { return kOps; }

}  // namespace tenrec
