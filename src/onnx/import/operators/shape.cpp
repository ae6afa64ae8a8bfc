#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

Tensor constant_of(const Attribute& attribute) {
  using enum Attribute::Kind;
  switch (attribute.kind) {
    case Int: return Tensor::of_ints(attribute.ints).reshaped({});
    case Float: return Tensor::of_floats(attribute.floats).reshaped({});
    case String: return Tensor::of_strings(attribute.strings).reshaped({});
    case Ints: return Tensor::of_ints(attribute.ints);
    case Floats: return Tensor::of_floats(attribute.floats);
    case Strings: return Tensor::of_strings(attribute.strings);
    case Tensor: return attribute.tensor;
    default: fail(ErrorCode::InvalidModel, "attribute \"{}\" holds no value", attribute.name);
  }
}

void import_constant(ImportContext& node) {
  for (const char* name : {"value", "sparse_value", "value_int", "value_ints", "value_float", "value_floats",
                           "value_string", "value_strings"}) {
    if (const Attribute* attribute = node.attributes.find(name))
      return node.set_output(0, node.constant(constant_of(*attribute)));
  }
  fail(ErrorCode::InvalidModel, "it has no value");
}

void expand_constant_of_shape(ImportContext& node) {
  const Tensor value =
      node.attributes.has("value") ? node.attributes.tensor("value") : Tensor::zeros(ElementType::Float32, {});
  require(value.count() == 1, "the value must have one element, but has shape {}", value.shape());
  node.become("Expand", {node.constant(value.reshaped({})), node.input(0)});
}

void import_identity(ImportContext& node) { node.set_output(0, node.input(0)); }

void import_shape(ImportContext& node) {
  const Expr shape = node.shape_of(node.input(0));
  const int64_t start = node.attributes.integer("start", 0);
  const int64_t end = node.attributes.integer("end", INT64_MAX);
  node.set_output(0, start == 0 && end == INT64_MAX ? shape : node.slice(shape, 0, start, end));
}

void import_size(ImportContext& node) { node.become("Size", {node.input(0)}); }

void import_reshape_1(ImportContext& node) {
  node.set_output(0, node.reshape(node.input(0), node.attributes.ints("shape")));
}

void import_reshape(ImportContext& node) {
  node.become("Reshape", {node.input(0), node.input(1)}, node.attributes.only({"allowzero"}));
}

void import_flatten(ImportContext& node) {
  node.become("Flatten", {node.input(0)}, {{"axis", node.attributes.integer("axis", 1)}});
}

// Squeeze and Unsqueeze took their axes as an attribute until opset 13.
void import_with_axes_attribute(ImportContext& node) {
  const bool given = node.attributes.has("axes");
  node.become(node.op, {node.input(0), given ? node.ints(node.attributes.ints("axes")).value : nullptr});
}

void import_with_axes_input(ImportContext& node) { node.become(node.op, {node.input(0), node.optional_input(1)}); }

void import_range(ImportContext& node) {
  node.ignore({"stash_type"});  // Ranges of floats are worked out in float64.
  node.become("Range", {node.input(0), node.input(1), node.input(2)});
}

void import_microsoft_range(ImportContext& node) {
  const Expr start = node.input(0);
  node.become("Range", {start, node.input(1), node.has_input(2) ? node.input(2) : node.scalar(start->element(), 1)});
}

void import_expand_dims(ImportContext& node) {
  node.become("Unsqueeze", {node.input(0), node.reshape(node.input(1), {1})});
}

constexpr Importer kImporters[] = {
    {"Constant", 1, import_constant},
    {"ConstantOfShape", 9, expand_constant_of_shape},
    {"Identity", 1, import_identity},
    {"Shape", 1, import_shape},
    {"Size", 1, import_size},
    {"Reshape", 1, import_reshape_1},
    {"Reshape", 5, import_reshape},
    {"Flatten", 1, import_flatten},
    {"Squeeze", 1, import_with_axes_attribute},
    {"Squeeze", 13, import_with_axes_input},
    {"Unsqueeze", 1, import_with_axes_attribute},
    {"Unsqueeze", 13, import_with_axes_input},
    {"Range", 11, import_range},
    {"MemcpyFromHost", 1, import_identity},
    {"MemcpyToHost", 1, import_identity},
    {"ExpandDims", 1, import_expand_dims, kMicrosoftDomain},
    {"Range", 1, import_microsoft_range, kMicrosoftDomain},
    {"SampleOp", 1, import_identity, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> shape_importers() { return kImporters; }

}  // namespace tenrec
