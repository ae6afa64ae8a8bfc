#include "ops/top_k.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum TopK::Input;
using enum TopK::Output;

void infer_top_k(ShapeContext& context) {
  context.set_type(kIndices, ElementType::Int64);
  require(context.type(kInput) != ElementType::String, "it can't rank strings");
  Dims dims = context.dims(kInput);
  Dim& length = dims[normalize_axis(context.node.as<TopK>().axis, dims.size())];
  const Dims k = context.has_rank(kCount) ? context.contents(kCount) : context.unknown_dims(1);
  require(k.size() == 1, "k is {}, but must be one number", k);
  const Dim left_over = length - k[0];
  require(!left_over.is_number() || left_over.number() >= 0, "k is {}, but the axis has only {} elements", k[0],
          length);
  length = k[0].is_number() || k[0].is_increasing() ? k[0] : context.unknown();
  context.set_dims(kValues, dims);
  context.set_dims(kIndices, dims);
}

constexpr OpDef kOps[] = {
    {.name = "TopK", .parameters = &kParameterType<TopK>, .shape_inputs = slots(kCount), .infer = infer_top_k}};

}  // namespace

std::span<const OpDef> top_k_ops() { return kOps; }

}  // namespace tenrec
