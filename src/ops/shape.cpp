// Shape(x) and Size(x).
#include <algorithm>

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

Step write_ints(const Ints& values) {
  return [values](const Operands& io) { std::copy(values.begin(), values.end(), io.out<int64_t>()); };
}

void infer_shape(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(0, {context.has_rank(0) ? static_cast<int64_t>(context.rank(0)) : context.unknown()});
}

Step prepare_shape(StepContext& context) { return write_ints(context.input(0).shape()); }

void infer_size(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(0, {});
}

Step prepare_size(StepContext& context) { return write_ints({static_cast<int64_t>(context.input(0).count())}); }

constexpr OpDef kOps[] = {
    {.name = "Shape", .flags = OpDef::kShapeOnly, .infer = infer_shape, .prepare = prepare_shape},
    {.name = "Size", .flags = OpDef::kShapeOnly, .infer = infer_size, .prepare = prepare_size},
};

}  // namespace

std::span<const OpDef> shape_ops() { return kOps; }

}  // namespace tenrec
