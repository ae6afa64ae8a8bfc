// Sequences and optionals. An optional that holds a value is just that value.
#include <algorithm>

#include "ops/pieces.h"
#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

using enum ElementType;

ValueType sequence_type(const ShapeContext& context) {
  ValueType type = context.value_type(0);
  require(type.container == Container::Sequence || type.element == Undefined, "input 0 must be a sequence, but is {}",
          type);
  type.container = Container::Sequence;
  type.optional = false;
  return type;
}

ValueType sequence_of(const ShapeContext& context, size_t input) {
  const ValueType& item = context.value_type(input);
  require(item.container == Container::Tensor, "input {} must be a tensor, but is a {}", input, item);
  return {.element = item.element, .dims = item.dims, .container = Container::Sequence};
}

std::span<const Tensor> items_of(const DynamicContext& context) {
  require(context.inputs[0]->container() == Container::Sequence, "input 0 must be a sequence");
  return context.inputs[0]->items();
}

// A place among the items, or with `may_be_end` also the one after them. Without the input it is the last such place.
size_t position_of(const DynamicContext& context, size_t input, bool may_be_end = false) {
  const int64_t size = std::ssize(items_of(context));
  const int64_t last = may_be_end ? size : size - 1;
  const int64_t given = context.has(input) ? integer_of(context.input(input), "the position") : last;
  require(given >= -size && given <= last, "position {} is out of range for a sequence of {}", given, size);
  return static_cast<size_t>(given < 0 ? given + size : given);
}

void infer_construct(ShapeContext& context) {
  ValueType& type = context.output(0);
  type = {.element = context.attributes.element_type("dtype", Undefined),
          .container = Container::Sequence,
          .has_no_items = true};
  for (size_t input = 0; input < context.input_count(); ++input) type = common_type(type, sequence_of(context, input));
}

void evaluate_construct(DynamicContext& context) {
  Tensor& sequence = context.outputs[0];
  sequence = Tensor::sequence(context.node.output()->element(), {});
  for (size_t input = 0; input < context.inputs.size(); ++input) sequence = sequence.appended(context.input(input));
}

void infer_insert(ShapeContext& context) {
  context.output(0) = common_type(sequence_type(context), sequence_of(context, 1));
}

// The sequence with `item` put in at `position`, or with what is there taken out if `item` is null.
Tensor spliced(const Tensor& sequence, size_t position, const Tensor* item) {
  const std::span<const Tensor> items = sequence.items();
  std::vector<Tensor> changed;
  for (size_t index = 0; index < items.size(); ++index) {
    if (index == position && item == nullptr) continue;
    if (index == position) changed.push_back(*item);
    changed.push_back(items[index]);
  }
  return Tensor::sequence(sequence.type(), std::move(changed));
}

void evaluate_insert(DynamicContext& context) {
  const size_t position = position_of(context, 2, true);
  const Tensor& sequence = *context.inputs[0];
  const Tensor& item = context.input(1);
  context.outputs[0] =
      position == sequence.items().size() ? sequence.appended(item) : spliced(sequence, position, &item);
}

void infer_erase(ShapeContext& context) { context.output(0) = sequence_type(context); }

void evaluate_erase(DynamicContext& context) {
  context.outputs[0] = spliced(*context.inputs[0], position_of(context, 1), nullptr);
}

void infer_at(ShapeContext& context) {
  if (const std::optional<Dims> dims = sequence_type(context).dims) context.set_dims(0, without_symbols(*dims));
}

void evaluate_at(DynamicContext& context) { context.outputs[0] = items_of(context)[position_of(context, 1)]; }

void infer_length(ShapeContext& context) {
  sequence_type(context);
  context.output(0) = {.element = Int64, .dims = Dims()};
}

void evaluate_length(DynamicContext& context) {
  *context.allocate(0, Int64, {}).as<int64_t>() = std::ssize(items_of(context));
}

void infer_split(ShapeContext& context) {
  context.output(0) = sequence_of(context, 0);
  Dims dims = context.dims(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis", 0), dims.size());
  dims[axis] = context.has(1) ? context.unknown() : 1;
  if (context.attributes.flag("squeeze")) dims.erase(axis);
  context.set_dims(0, dims);
}

Ints split_sizes(const DynamicContext& context, int64_t length) {
  const Ints given = context.has(1) ? context.input(1).to_ints() : Ints{1};
  if (context.has(1) && context.input(1).rank() > 0) {
    int64_t left = length;
    for (const int64_t size : given) left = size < 0 || size > left ? -1 : left - size;
    require(left == 0, "the sizes {} don't add up to {}", given, length);
    return given;
  }
  require(given[0] > 0, "the size of a piece is {}", given[0]);
  Ints sizes;
  for (int64_t left = length; left > 0; left -= given[0]) sizes.push_back(std::min(left, given[0]));
  return sizes;
}

void evaluate_split(DynamicContext& context) {
  const Tensor& whole = context.input(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis", 0), whole.rank());
  const bool squeeze = context.attributes.flag("squeeze");
  std::vector<Tensor> pieces;
  size_t start = 0;
  for (const int64_t size : split_sizes(context, whole.shape()[axis])) {
    pieces.push_back(squeeze ? slice_of(whole, axis, start) : piece_of(whole, axis, start, size));
    start += size;
  }
  context.outputs[0] = Tensor::sequence(whole.type(), std::move(pieces));
}

void infer_concat(ShapeContext& context) {
  std::optional<Dims> dims = sequence_type(context).dims;
  if (!dims) return;
  const bool stacks = context.attributes.flag("new_axis");
  const size_t axis = normalize_axis(context.attributes.integer("axis"), dims->size() + (stacks ? 1 : 0));
  if (!stacks) dims->erase(axis);
  dims->insert(axis, context.unknown());
  context.set_dims(0, without_symbols(*dims));
}

void evaluate_concat(DynamicContext& context) {
  const std::span<const Tensor> items = items_of(context);
  const int64_t axis = context.attributes.integer("axis");
  require(!items.empty(), "the sequence is empty");
  if (!context.attributes.flag("new_axis")) {
    context.outputs[0] = concatenated(items, axis);
    return;
  }
  Stack stack(items.size());
  for (const Tensor& item : items) stack.push(item);
  context.outputs[0] = stack.finish(axis);
}

void infer_has_element(ShapeContext& context) { context.output(0) = {.element = Bool, .dims = Dims()}; }

void evaluate_has_element(DynamicContext& context) {
  *context.allocate(0, Bool, {}).as<bool>() = !context.inputs[0]->is_none();
}

void infer_get_element(ShapeContext& context) {
  context.output(0) = context.value_type(0);
  context.output(0).optional = false;
}

void evaluate_get_element(DynamicContext& context) {
  require(!context.inputs[0]->is_none(), "the optional is empty");
  context.outputs[0] = *context.inputs[0];
}

constexpr OpDef kOps[] = {
    {.name = "SequenceConstruct", .infer = infer_construct, .evaluate = evaluate_construct},
    {.name = "SequenceInsert", .infer = infer_insert, .evaluate = evaluate_insert},
    {.name = "SequenceErase", .infer = infer_erase, .evaluate = evaluate_erase},
    {.name = "SequenceAt", .infer = infer_at, .evaluate = evaluate_at},
    {.name = "SequenceLength", .infer = infer_length, .evaluate = evaluate_length},
    {.name = "SplitToSequence", .infer = infer_split, .evaluate = evaluate_split},
    {.name = "ConcatFromSequence", .infer = infer_concat, .evaluate = evaluate_concat},
    {.name = "EmptyOptional",
     .infer = [](ShapeContext& context) { context.output(0).optional = true; },
     .evaluate = [](DynamicContext&) {}},
    {.name = "OptionalHasElement", .infer = infer_has_element, .evaluate = evaluate_has_element},
    {.name = "OptionalGetElement", .infer = infer_get_element, .evaluate = evaluate_get_element},
};

}  // namespace

std::span<const OpDef> sequence_ops() { return kOps; }

}  // namespace tenrec
