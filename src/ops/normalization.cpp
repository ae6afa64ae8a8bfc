#include "ops/normalization.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_softmax(ShapeContext& context) {
  context.require_float32(Softmax::kInput);
  infer_like_input(context);
  normalize_axis(context.node.as<Softmax>().axis, context.rank(Softmax::kInput));
}

// The scale and the bias, where there are any, have `count` elements each.
void check_parameters(const ShapeContext& context, Dim count) {
  for (size_t input = 0; input < context.input_count(); ++input) {
    context.require_float32(input);
    if (input == LayerNorm::kInput || !context.has(input)) continue;
    require(!conflicts(product(context.dims(input)), count), "the {} must have {} elements, but has shape {}",
            input == LayerNorm::kScale ? "scale" : "bias", count, context.dims(input));
  }
}

void infer_row_norm(ShapeContext& context) {
  infer_like_input(context);
  const size_t axis = normalize_axis(context.node.as<LayerNorm>().axis, context.rank(LayerNorm::kInput));
  check_parameters(context, product(context.dims(LayerNorm::kInput).slice(axis)));
}

void infer_group_norm(ShapeContext& context) {
  infer_like_input(context);
  require(context.rank(GroupNorm::kInput) >= 2 && context.has(GroupNorm::kScale) && context.has(GroupNorm::kBias),
          "it needs a batch, channels, a scale and a bias");
  const Dim channels = context.dims(GroupNorm::kInput).back();
  const int64_t groups = context.node.as<GroupNorm>().groups.value_or(1);
  require(groups > 0 && (!channels.is_number() || channels.number() % groups == 0),
          "{} channels can't be split into {} groups", channels, groups);
  check_parameters(context, channels);
}

constexpr OpDef kOps[] = {
    {.name = "Softmax",
     .parameters = &kParameterType<Softmax>,
     .in_place_inputs = slots(Softmax::kInput),
     .infer = infer_softmax},
    {.name = "LogSoftmax",
     .parameters = &kParameterType<Softmax>,
     .in_place_inputs = slots(Softmax::kInput),
     .infer = infer_softmax},
    {.name = "LayerNorm",
     .parameters = &kParameterType<LayerNorm>,
     .in_place_inputs = slots(LayerNorm::kInput),
     .infer = infer_row_norm},
    {.name = "RmsNorm",
     .parameters = &kParameterType<LayerNorm>,
     .in_place_inputs = slots(LayerNorm::kInput),
     .infer = infer_row_norm},
    {.name = "GroupNorm",
     .parameters = &kParameterType<GroupNorm>,
     .in_place_inputs = slots(GroupNorm::kInput),
     .infer = infer_group_norm},
};

}  // namespace

std::span<const OpDef> normalization_ops() { return kOps; }

}  // namespace tenrec
