#include "kernels/reduce/normalize.h"
#include "kernels/reduce/softmax.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_softmax(ShapeContext& context) {
  context.require_float32(0);
  infer_like_input(context);
  normalize_axis(context.attributes.integer("axis"), context.rank(0));
}

Step prepare_softmax(StepContext& context) {
  const Tensor& x = context.input(0);
  const AroundAxis shape = around_axis(x.shape(), normalize_axis(context.attributes.integer("axis"), x.rank()));
  return [shape, logarithm = context.node.is("LogSoftmax")](const Operands& io) {
    kernels::softmax(shape, logarithm, io.in<float>(0), io.out<float>());
  };
}

// The scale and the bias, where there are any, have `count` elements each.
void check_parameters(const ShapeContext& context, Dim count) {
  for (size_t input = 0; input < context.input_count(); ++input) {
    context.require_float32(input);
    if (input == 0 || !context.has(input)) continue;
    require(!conflicts(product(context.dims(input)), count), "the {} must have {} elements, but has shape {}",
            input == 1 ? "scale" : "bias", count, context.dims(input));
  }
}

void infer_row_norm(ShapeContext& context) {
  infer_like_input(context);
  const size_t axis = normalize_axis(context.attributes.integer("axis"), context.rank(0));
  check_parameters(context, product(context.dims(0).slice(axis)));
}

Step prepare_row_norm(StepContext& context) {
  const Tensor& x = context.input(0);
  const AroundAxis shape = around_axis(x.shape(), normalize_axis(context.attributes.integer("axis"), x.rank()));
  const kernels::RowNormalization normalization{.rows = shape.outer,
                                                .length = shape.length * shape.inner,
                                                .epsilon = context.attributes.real("epsilon"),
                                                .centred = context.node.is("LayerNorm")};
  return [normalization](const Operands& io) {
    normalization.run(io.in<float>(0), io.in<float>(1), io.in<float>(2), io.out<float>());
  };
}

// Without `groups`, each channel is a group of its own.
void infer_group_norm(ShapeContext& context) {
  infer_like_input(context);
  require(context.rank(0) >= 2 && context.has(1) && context.has(2), "it needs a batch, channels, a scale and a bias");
  const Dim channels = context.dims(0).back();
  const int64_t groups = context.attributes.integer("groups", 1);
  require(groups > 0 && (!channels.is_number() || channels.number() % groups == 0),
          "{} channels can't be split into {} groups", channels, groups);
  check_parameters(context, channels);
}

Step prepare_group_norm(StepContext& context) {
  const Ints& shape = context.input(0).shape();
  const kernels::GroupNormalization normalization{
      .batch = static_cast<size_t>(shape[0]),
      .positions = checked_size(shape.slice(1, shape.size() - 1)),
      .channels = static_cast<size_t>(shape.back()),
      .groups = static_cast<size_t>(context.attributes.integer("groups", shape.back())),
      .epsilon = context.attributes.real("epsilon")};
  context.request_scratch(normalization.scratch_bytes());
  return [normalization](const Operands& io) {
    normalization.run(io.in<float>(0), io.in<float>(1), io.in<float>(2), io.out<float>(), io.scratch<float>());
  };
}

constexpr OpDef kOps[] = {
    {.name = "Softmax", .in_place_inputs = slots(0), .infer = infer_softmax, .prepare = prepare_softmax},
    {.name = "LogSoftmax", .in_place_inputs = slots(0), .infer = infer_softmax, .prepare = prepare_softmax},
    {.name = "LayerNorm", .in_place_inputs = slots(0), .infer = infer_row_norm, .prepare = prepare_row_norm},
    {.name = "RmsNorm", .in_place_inputs = slots(0), .infer = infer_row_norm, .prepare = prepare_row_norm},
    {.name = "GroupNorm", .in_place_inputs = slots(0), .infer = infer_group_norm, .prepare = prepare_group_norm},
};

}  // namespace

std::span<const OpDef> normalization_ops() { return kOps; }

}  // namespace tenrec
