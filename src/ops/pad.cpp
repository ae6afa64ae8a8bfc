#include "ops/pad.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Pad::Input;

Dims full_pads(const Dims& pads, const std::optional<Ints>& given_axes, size_t rank) {
  const Ints axes = given_axes ? normalize_axes(*given_axes, rank) : axis_range(0, rank);
  require(pads.size() == 2 * axes.size(), "pads is {}, but must have {} numbers", pads, 2 * axes.size());
  Dims full(2 * rank);
  for (size_t index = 0; index < axes.size(); ++index) {
    full[axes[index]] = pads[index];
    full[rank + axes[index]] = pads[axes.size() + index];
  }
  return full;
}

void infer_pad(ShapeContext& context) {
  context.require_same_type(kInput, kValue);
  Dims dims = context.dims(kInput);
  if (context.has(kValue) && context.has_rank(kValue))
    unify(product(context.dims(kValue)), 1, "the padding value's size and 1");
  if (!context.has_data(kAmounts) || context.has(kAxes) != context.has_data(kAxes))
    context.set_dims(0, context.unknown_dims(dims.size()));
  const Dims pads = full_pads(context.contents(kAmounts),
                              context.has(kAxes) ? std::optional(context.ints(kAxes)) : std::nullopt, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = dims[axis] + pads[axis] + pads[dims.size() + axis];
    if (!dims[axis].is_increasing()) dims[axis] = context.unknown();
  }
  context.set_dims(0, dims);
}

void alias_pad(const ConcreteNode& pad, Aliases& aliases) {
  if (pad.input(kInput).count() == pad.output().count() && pads_of(pad) == Dims(2 * pad.output().rank()))
    aliases.views.push_back({});
}

constexpr OpDef kOps[] = {{.name = "Pad",
                           .parameters = &kParameterType<Pad>,
                           .shape_inputs = slots(kAmounts, kAxes),
                           .infer = infer_pad,
                           .alias = alias_pad}};

}  // namespace

std::span<const OpDef> pad_ops() { return kOps; }

Dims pads_of(const ConcreteNode& pad) {
  return full_pads(to_dims(pad.input(kAmounts).to_ints()),
                   pad.has(kAxes) ? std::optional(pad.input(kAxes).to_ints()) : std::nullopt, pad.input(kInput).rank());
}

}  // namespace tenrec
