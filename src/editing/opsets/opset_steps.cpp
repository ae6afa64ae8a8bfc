#include "editing/opsets/opset_steps.h"

#include <algorithm>
#include <cfloat>

#include "base/limits.h"
#include "base/words.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

using enum ElementType;

void drop_attributes(Upgrade& step) {
  while (!step.names.empty()) step.attributes.remove(take_word(step.names));
}

// They become the inputs after the first, in order.
void attributes_to_inputs(Upgrade& step) {
  for (size_t slot = 1; !step.names.empty(); ++slot) {
    const std::string_view name = take_word(step.names);
    const Attribute* attribute = step.attributes.find(name);
    if (attribute == nullptr) continue;
    step.node.set_input(slot,
                        step.constant(name == "ratio" ? Tensor::of_floats({{step.attributes.real(name)}}).reshaped({})
                                      : name == "scales" ? Tensor::of_floats(step.attributes.floats(name))
                                      : name == "k"      ? Tensor::of_ints({{step.attributes.integer(name)}})
                                                         : Tensor::of_ints(step.attributes.ints(name))));
    step.attributes.remove(name);
  }
}

void number_to_input(Upgrade& step, size_t slot, std::string_view name, float fallback) {
  step.node.set_input(slot, step.scalar(step.attributes.real(name, fallback)));
  step.attributes.remove(name);
}

int64_t rank_of(const Upgrade& step, size_t slot) {
  const std::optional<Dims>& dims = step.proven(slot).dims;
  if (!dims) step.refuse(text("the rank of input {} is unknown", slot));
  return std::ssize(*dims);
}

// Makes the second operand's axes start at `axis` of the first's.
void align_operand(Upgrade& step, int64_t axis) {
  const int64_t rank = rank_of(step, 1);
  Ints axes;
  for (int64_t end = (axis < 0 ? axis : axis - rank_of(step, 0)) + rank; end < 0 && axes.size() < kMaxRank; ++end)
    axes.push_back(rank + std::ssize(axes));
  if (!axes.empty()) step.node.set_input(1, step.emit("Unsqueeze", {&step.input(1)}, {{"axes", axes}}));
}

void broadcast_7(Upgrade& step) {
  if (step.attributes.flag("broadcast") && step.attributes.has("axis"))
    align_operand(step, step.attributes.integer("axis"));
  drop_attributes(step);
}

void prelu_7(Upgrade& step) {
  if (rank_of(step, 1) == 1) align_operand(step, 1);
}

void selu_6(Upgrade& step) {
  step.set_default({"alpha", 1.6732F});
  step.set_default({"gamma", 1.0507F});
}

void batch_norm_9(Upgrade& step) {
  if (!step.attributes.flag("spatial", true)) step.refuse("it isn't spatial");
  drop_attributes(step);
}

void batch_norm_14(Upgrade& step) {
  const Values& outputs = step.node.outputs();
  if (outputs.size() == 1) return;
  const auto is_read = [](const Value* value) { return value != nullptr && !value->uses().empty(); };
  if (outputs.size() != 3 || (!is_read(outputs[1]) && !is_read(outputs[2])))
    step.refuse("it has outputs for training that opset 14 lacks, or that nothing reads");
  step.set("training_mode", 1);
}

void mean_variance_norm_9(Upgrade& step) {
  if (!step.attributes.flag("normalize_variance", true)) step.refuse("opset 9 always normalises the variance");
  Ints axes = axis_range(0, rank_of(step, 0));
  if (!step.attributes.flag("across_channels") && axes.size() > 1) axes.erase(1);
  step.attributes = {{"axes", axes}};
}

void dropout_10(Upgrade& step) {
  Value* mask = step.node.output(1);
  if (mask == nullptr) return;
  if (!mask->uses().empty()) step.refuse("its mask is read, and would change its type");
  if (step.conversion.scope != nullptr)
    step.conversion.edit.set_facts(*step.conversion.scope, *mask, {{Bool, mask->type.dims}});
}

void clip_11(Upgrade& step) {
  number_to_input(step, 1, "min", -FLT_MAX);
  number_to_input(step, 2, "max", FLT_MAX);
}

void pad_11(Upgrade& step) {
  attributes_to_inputs(step);
  if (step.attributes.has("value")) number_to_input(step, 2, "value", 0);
}

// A negative index matched nothing, as one that is too large still does.
void one_hot_11(Upgrade& step) {
  Value* indices = &step.input(0);
  if (is_unsigned_integer(indices->element())) return;
  if (indices->element() == Undefined || encoded_bits(indices->element()) < 32)
    step.refuse("its indices are of a narrow or unknown type");
  step.node.set_input(
      0, step.emit("Where", {step.emit("Greater", {indices, step.scalar(-1)}), indices, step.scalar(1 << 30)}));
}

// The nearest element was found by rounding down along axes that grow, and up along those that shrink.
void resize_as_11(Upgrade& step, bool may_shrink) {
  const bool is_nearest = step.attributes.string("mode", "nearest") == "nearest";
  step.set("mode", is_nearest ? "nearest" : "linear");
  step.set("coordinate_transformation_mode", "asymmetric");
  if (is_nearest) step.set("nearest_mode", "floor");
  Value* x = &step.input(0);
  Value* scales = &step.input(1);
  Value* region = step.conversion.target < 13 ? step.constant(Tensor::of_floats({})) : nullptr;
  if (const Tensor& known = step.conversion.proofs.elements(scales); known.type() == Float32) {
    const Tensor loaded = known.loaded();
    may_shrink =
        std::any_of(loaded.as<float>(), loaded.as<float>() + loaded.count(), [](float scale) { return scale < 1; });
  }
  if (is_nearest && may_shrink) {
    Value* one = step.constant(Tensor::of_floats({{1}}));
    Value* shrinking = step.emit("Min", {scales, one});
    x = step.emit("Resize", {x, region, shrinking},
                  {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "ceil"}});
    scales = step.emit("Max", {scales, one});
  }
  step.set_inputs({x, region, scales});
}

// Upsample never shrinks, which is worth knowing in opset 11.
void upsample_10(Upgrade& step) {
  step.node.op = "Resize";
  if (step.conversion.target == 10) return;
  step.node.version = 11;
  resize_as_11(step, false);
}

void resize_13(Upgrade& step) {
  if (step.attributes.string("coordinate_transformation_mode", "") == "tf_half_pixel_for_nn")
    step.refuse("opset 13 has no tf_half_pixel_for_nn");
  if (step.node.input(3) != nullptr) step.node.set_input(2, nullptr);
}

void erf_13(Upgrade& step) {
  if (is_integer(step.input(0).element())) step.refuse("opset 13 has none for integers");
}

// The axis and all that follow it counted as one.
void softmax_13(Upgrade& step) {
  const int64_t axis = step.attributes.integer("axis", 1);
  step.set("axis", axis);
  if (axis == -1) return;
  if (const std::optional<Dims>& dims = step.proven(0).dims) {
    if (product(dims->slice(normalize_axis(axis, dims->size()) + 1)) == 1) return;
  }
  Value* x = &step.input(0);
  Value* rows = step.emit(step.node.op, {step.emit("Flatten", {x}, {{"axis", axis}})});
  step.set_inputs({rows, step.emit("Shape", {x})});
  step.node.op = "Reshape";
  step.attributes = Attributes();
  if (step.conversion.target > 13) step.set("allowzero", 1);
}

void split_18(Upgrade& step) {
  if (step.node.input(1) != nullptr) return;
  step.set_inputs({&step.input(0)});
  step.set("num_outputs", std::ssize(step.node.outputs()));
}

void dft_20(Upgrade& step) {
  step.node.set_input(2, step.constant(Tensor::of_ints({{step.attributes.integer("axis", 1)}}).reshaped({})));
  step.attributes.remove("axis");
}

void grid_sample_20(Upgrade& step) {
  const std::string_view mode = step.attributes.string("mode", "");
  if (mode.starts_with("bi")) step.set("mode", mode.substr(2));
}

// Not for the last axis. It needs opset 15.
Value* size_of(Upgrade& step, size_t slot, int64_t axis) {
  return step.emit("Shape", {&step.input(slot)}, {{"start", axis}, {"end", axis + 1}});
}

// The scale and the bias had an element for each group, and now have one for each channel.
void group_norm_21(Upgrade& step) {
  Value* channels = size_of(step, 0, 1);
  for (const size_t slot : {1, 2}) {
    Value* repeats = step.emit("Div", {channels, step.emit("Shape", {&step.input(slot)})});
    Value* table = step.emit("Expand", {step.emit("Unsqueeze", {&step.input(slot), step.index(1)}), repeats});
    step.node.set_input(slot, step.emit("Reshape", {table, step.index(-1)}));
  }
}

// A mask of one column was broadcast, and would now hide all keys but the first.
void attention_24(Upgrade& step) {
  if (step.node.input(3) == nullptr) return;
  const std::optional<Dims>& dims = step.proven(3).dims;
  if (dims && (dims->empty() || (dims->back().is_number() && dims->back() != 1))) return;
  Value* keys = size_of(step, 1, -2);
  if (step.node.input(4) != nullptr) keys = step.emit("Add", {keys, size_of(step, 4, -2)});
  step.node.set_input(3, step.emit("Expand", {&step.input(3), keys}));
}

// There is a step wherever an importer tells two versions apart, and wherever the specification drops something that
// the importer still accepts.
constexpr OpsetStep kSteps[] = {
    {"Pad Split LpPool GlobalLpPool", 2, nullptr},
    {"Concat", 4, [](Upgrade& step) { step.set_default({"axis", 1}); }},
    {"Reshape", 5, attributes_to_inputs, "shape"},
    {"Cast Tile", 6, nullptr},
    {"Selu", 6, selu_6},
    {"Add Sub Mul Div Pow And Or Xor Equal Less Greater Gemm", 7, broadcast_7, "axis broadcast"},
    {"BatchNormalization Dropout RNN GRU LSTM", 7, drop_attributes, "is_test output_sequence"},
    {"PRelu", 7, prelu_7},
    {"Upsample", 7, nullptr},
    {"BatchNormalization", 9, batch_norm_9, "spatial"},
    {"MeanVarianceNormalization", 9, mean_variance_norm_9},
    {"Scan", 9, nullptr},
    {"Upsample", 9, attributes_to_inputs, "scales"},
    {"Affine Crop DynamicSlice ImageScaler ParametricSoftplus Scale ScaledTanh", 10, nullptr},
    {"Dropout", 10, dropout_10},
    {"Slice", 10, attributes_to_inputs, "starts ends axes"},
    {"TopK", 10, attributes_to_inputs, "k"},
    {"Upsample", 10, upsample_10},
    {"Clip", 11, clip_11},
    {"OneHot", 11, one_hot_11},
    {"Pad", 11, pad_11, "pads"},
    {"Resize", 11, [](Upgrade& step) { resize_as_11(step, true); }},
    {"Scatter", 11, [](Upgrade& step) { step.node.op = "ScatterElements"; }},
    {"Dropout", 12, attributes_to_inputs, "ratio"},
    {"Erf", 13, erf_13},
    {"ReduceSum Squeeze Unsqueeze", 13, attributes_to_inputs, "axes"},
    {"Resize", 13, resize_13},
    {"Softmax LogSoftmax Hardmax", 13, softmax_13},
    {"Split", 13, attributes_to_inputs, "split"},
    {"BatchNormalization", 14, batch_norm_14},
    {"RoiAlign", 16, [](Upgrade& step) { step.set_default({"coordinate_transformation_mode", "output_half_pixel"}); }},
    {"ReduceMean ReduceProd ReduceMax ReduceMin ReduceL1 ReduceL2", 18, attributes_to_inputs, "axes"},
    {"ReduceSumSquare ReduceLogSum ReduceLogSumExp", 18, attributes_to_inputs, "axes"},
    {"Split", 18, split_18},
    // Only the divisor of a window that is wider than the input changes, which the specification leaves open.
    {"AveragePool", 19, [](Upgrade&) {}},
    {"DFT", 20, dft_20},
    {"GridSample", 20, grid_sample_20},
    {"GroupNormalization", 21, group_norm_21},
    {"Attention", 24, attention_24},
};

}  // namespace

std::span<const OpsetStep> opset_steps() { return kSteps; }

}  // namespace tenrec
