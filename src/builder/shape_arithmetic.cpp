#include "builder/shape_arithmetic.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "cpu/run_now.h"
#include "graph/evaluation.h"
#include "ops/elementwise.h"

namespace tenrec {
namespace {

constexpr int64_t kMostElements = 2 * kMaxRank;

// The shape of a value that is worth following.
std::optional<Ints> followed_shape(const Value& value) {
  const ElementType type = value.element();
  if (type != ElementType::Int64 && type != ElementType::Int32 && type != ElementType::Bool) return std::nullopt;
  if (!value.has_rank() || value.type.container != Container::Tensor) return std::nullopt;
  const std::optional<Ints> shape = to_numbers(value.dims());
  if (!shape || shape->size() > 2) return std::nullopt;
  const auto is_short = [](int64_t size) { return size <= kMostElements; };
  return std::all_of(shape->begin(), shape->end(), is_short) && checked_size(*shape) <= kMostElements ? shape
                                                                                                      : std::nullopt;
}

std::optional<Dims> contents_of(Value& value) {
  if (!followed_shape(value)) return std::nullopt;
  return value.is_constant() ? to_dims(value.data().to_ints()) : value.contents;
}

// The inputs whose elements an operator only moves about; 0 for other operators.
uint32_t moved_inputs(const Node& node) {
  for (const char* op : {"Gather", "Slice", "Reshape", "Regroup", "Squeeze", "Unsqueeze", "Transpose", "Expand"}) {
    if (node.is(op)) return slots(0);
  }
  if (node.is("Where")) return slots(Where::kChosen, Where::kOtherwise);
  return node.is("Concat") && node.input_count() <= 32 ? UINT32_MAX : 0;
}

// Runs the real kernel on the positions of the expressions in a list.
std::optional<Dims> move_contents(const Node& node, uint32_t moved) {
  Dims listed;
  std::vector<Tensor> inputs(node.input_count());
  SmallVector<const Tensor*> pointers(node.input_count());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    Value* input = node.input(slot);
    if (input == nullptr) continue;
    pointers[slot] = &inputs[slot];
    if ((moved >> slot & 1) == 0) {
      if (!input->is_constant()) return std::nullopt;
      inputs[slot] = input->data();
      continue;
    }
    const std::optional<Ints> shape = followed_shape(*input);
    const std::optional<Dims> contents = contents_of(*input);
    if (!shape || !contents) return std::nullopt;
    inputs[slot] = Tensor::of_ints(axis_range(listed.size(), listed.size() + contents->size())).reshaped(*shape);
    listed.append(*contents);
  }
  std::vector<Tensor> outputs = infer_concretely(node, pointers);
  run_now(node, nullptr, pointers, outputs);
  return permuted(listed, outputs[0].to_ints());
}

// Numbers that can't be sizes are left to the kernels, which wrap where expressions would fail.
bool is_modest(Dim dim) { return !dim.is_number() || (dim.number() > INT32_MIN && dim.number() < INT32_MAX); }

std::optional<Dim> combine(const Node& node, Dim a, Dim b) {
  if (node.is("Equal")) {
    if (a == b) return 1;
    const auto is_negative = [](Dim dim) { return dim.is_number() && dim.number() < 0; };
    const bool apart = (a.is_nonnegative() && is_negative(b)) || (b.is_nonnegative() && is_negative(a));
    return conflicts(a, b) || apart ? std::optional<Dim>(0) : std::nullopt;
  }
  if (!is_modest(a) || !is_modest(b)) return std::nullopt;
  if (node.is("Add")) return a + b;
  if (node.is("Sub")) return a - b;
  if (node.is("Mul")) return a * b;
  if (node.is("Min")) return min(a, b);
  if (node.is("Max")) return max(a, b);
  if (node.is("Div") && a.is_nonnegative() && b.is_number() && b.number() > 0) return floor_divide(a, b);
  return std::nullopt;
}

std::optional<Dims> combine_contents(const Node& node) {
  const std::optional<Dims> a = contents_of(*node.input(0));
  const std::optional<Dims> b = contents_of(*node.input(1));
  if (!a || !b || node.output()->rank() > 1) return std::nullopt;
  Dims result(a->size() == 1 ? b->size() : a->size());
  for (size_t index = 0; index < result.size(); ++index) {
    const std::optional<Dim> element = combine(node, (*a)[index % a->size()], (*b)[index % b->size()]);
    if (!element || !is_modest(*element)) return std::nullopt;
    result[index] = *element;
  }
  return result;
}

std::optional<Dims> follow(const Node& node) {
  Value& first = *node.input(0);
  if (node.is("Shape")) return first.dims();
  if (node.is("Size")) return first.has_rank() ? std::optional(Dims{product(first.dims())}) : std::nullopt;
  if (node.is("Cast")) {
    const bool kept = first.contents && std::all_of(first.contents->begin(), first.contents->end(), is_modest);
    return kept && node.output()->element() != ElementType::Bool ? first.contents : std::nullopt;
  }
  if (const uint32_t moved = moved_inputs(node)) return move_contents(node, moved);
  return node.definition->has(OpDef::kElementwise) && node.input_count() == 2 ? combine_contents(node) : std::nullopt;
}

}  // namespace

std::optional<Dims> symbolic_contents(const Node& node) {
  if (node.input(0) == nullptr || !followed_shape(*node.output())) return std::nullopt;
  try {
    return follow(node);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Limit) throw;
    return std::nullopt;  // A coefficient overflowed.
  }
}

}  // namespace tenrec
