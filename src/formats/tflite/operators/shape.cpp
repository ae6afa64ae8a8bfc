// Operators that read shapes, or give the same elements another.
#include "formats/tflite/operation.h"

namespace tenrec::tflite {
namespace {

// Old files have the shape in the options, where [0] stands for a scalar's.
void translate_reshape(Operation& op) {
  const Term x = op.moved(0);
  if (op.is_given(1) && (op.rank(1) == 1 || !op.options.has(0)))
    return op.set_output(0, op.reshape(x, op.rank(1) == 1 ? op.indices(1) : op.reshape(op.indices(1), Ints{-1})));
  const Ints shape = op.options.has(0) ? op.options.ints<int32_t>(0) : op.output_info().dims;
  op.set_output(0, op.reshape(x, shape == Ints{0} ? Ints() : shape));
}

// Without axes it drops all of size 1. Where the output shows that those are the fixed ones, they are named, so that
// its rank is known at load.
void translate_squeeze(Operation& op) {
  Ints axes = op.options.ints<int32_t>(0);
  if (axes.empty()) {
    const Ints& dims = op.info(0).dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] == 1) axes.push_back(static_cast<int64_t>(axis));
    }
    if (dims.empty() || dims.size() - axes.size() != op.output_info().dims.size())
      return op.set_output(0, op.emit("Squeeze", {op.moved(0)}));
  }
  op.set_output(0, op.squeeze(op.moved(0), axes));
}

void translate_expand_dims(Operation& op) {
  op.set_output(0, op.emit("Unsqueeze", {op.moved(0), op.reshape(op.indices(1), Ints{-1})}));
}

// A sparse constant is dense once it is read.
void translate_densify(Operation& op) { op.set_output(0, op.moved(0)); }

void translate_shape(Operation& op) { op.set_output(0, op.shape_of(op.stored(0))); }
void translate_rank(Operation& op) { op.set_output(0, op.emit("Size", {op.shape_of(op.stored(0))})); }

void translate_broadcast_args(Operation& op) {
  const Term first = op.expand(op.number(ElementType::Bool, 0), op.indices(0));
  op.set_output(0, op.shape_of(op.expand(first, op.indices(1))));
}

constexpr Translator kTranslators[] = {
    {22, "RESHAPE", translate_reshape, nullptr, Translator::kByParts},
    {43, "SQUEEZE", translate_squeeze, nullptr, Translator::kByParts},
    {70, "EXPAND_DIMS", translate_expand_dims, nullptr, Translator::kByParts},
    {124, "DENSIFY", translate_densify},
    {77, "SHAPE", translate_shape, nullptr, Translator::kByParts},
    {110, "RANK", translate_rank, nullptr, Translator::kByParts},
    {145, "BROADCAST_ARGS", translate_broadcast_args},
};

}  // namespace

std::span<const Translator> shape_translators() { return kTranslators; }

}  // namespace tenrec::tflite
