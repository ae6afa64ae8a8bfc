// NonZero(x), as in ONNX.
#include <algorithm>

#include "kernels/elementwise/convert.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

void infer_non_zero(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(
      0, {context.has_rank(0) ? static_cast<int64_t>(context.rank(0)) : context.unknown(), context.unknown()});
}

void evaluate_non_zero(DynamicContext& context) {
  const Tensor& input = context.input(0);
  Tensor mask = input;
  if (input.type() != Bool) {
    mask = Tensor::uninitialized(Bool, input.shape());
    kernels::convert(input.type() == String ? Uint32 : input.type(), input.data(), Bool, mask.data(), input.count());
  }
  const std::span<const bool> flags = mask.span<const bool>();
  const auto found = static_cast<size_t>(std::count(flags.begin(), flags.end(), true));
  auto* out =
      context.allocate(0, Int64, {static_cast<int64_t>(input.rank()), static_cast<int64_t>(found)}).as<int64_t>();
  Ints position(input.rank());
  for (const bool flag : flags) {
    for (size_t axis = 0; flag && axis < position.size(); ++axis) out[axis * found] = position[axis];
    if (flag) ++out;
    advance(position, input.shape());
  }
}

constexpr OpDef kOps[] = {{.name = "NonZero", .infer = infer_non_zero, .evaluate = evaluate_non_zero}};

}  // namespace

std::span<const OpDef> non_zero_ops() { return kOps; }

}  // namespace tenrec
