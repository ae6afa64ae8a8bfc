#include "formats/tflite/emitter.h"

#include <algorithm>

#include "base/limits.h"
#include "base/words.h"
#include "formats/tflite/weights.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

ElementType result_type(std::string_view op, const Values& inputs) {
  if (has_word("Equal Greater GreaterOrEqual Less LessOrEqual", op)) return Bool;
  if (has_word("ArgMax ArgMin NonMaxSuppression NonZero Shape Size", op)) return Int64;
  return inputs[op == "Where" || op == "DequantizeLinear" ? 1 : 0]->element();
}

bool is_short_list(const Value* value) {
  return value->is_constant() && value->element() == Int64 && value->initializer.rank() == 1 &&
         value->initializer.count() <= 2 * kMaxRank;
}

// Sums wrap, as the engine's do.
Term arithmetic(std::string_view op, Term a, Term b) {
  if (!is_short_list(a) || !is_short_list(b) || a->dims() != b->dims()) return a.emitter->emit(op, {a, b});
  Ints left = *known_integers(a);
  const Ints right = *known_integers(b);
  for (size_t index = 0; index < left.size(); ++index) {
    const auto x = static_cast<uint64_t>(left[index]);
    const auto y = static_cast<uint64_t>(right[index]);
    left[index] = static_cast<int64_t>(op == "Add" ? x + y : op == "Sub" ? x - y : x * y);
  }
  return a.emitter->ints(left);
}

// A custom operator may have the same name.
const Node* standard_producer(const Value* value, std::string_view op) {
  const Node* producer = produced_by(value, op);
  return producer != nullptr && producer->domain.empty() ? producer : nullptr;
}

Term like(Term model, double number) { return model.emitter->number(model->element(), number); }

}  // namespace

Term operator+(Term a, Term b) { return arithmetic("Add", a, b); }
Term operator-(Term a, Term b) { return arithmetic("Sub", a, b); }
Term operator*(Term a, Term b) { return arithmetic("Mul", a, b); }
Term operator/(Term a, Term b) { return a.emitter->emit("Div", {a, b}); }
Term operator+(Term a, double b) { return a + like(a, b); }
Term operator-(Term a, double b) { return a - like(a, b); }
Term operator*(Term a, double b) { return a * like(a, b); }
Term operator/(Term a, double b) { return a / like(a, b); }
Term operator-(double a, Term b) { return like(b, a) - b; }

std::optional<Ints> known_integers(Value* value) {
  if (!value->is_constant() || !is_integer(value->element())) return std::nullopt;
  return value->data().to_ints();
}

Term Emitter::emit(std::string_view op, const Values& inputs, const Attributes& attributes) {
  return term(emit_all(op, inputs, attributes, {result_type(op, inputs)})[0]);
}

Values Emitter::emit_all(std::string_view op, const Values& inputs, const Attributes& attributes,
                         const SmallVector<ElementType>& types, std::span<Scope> subgraphs) {
  require(!types.empty(), "it has no outputs");
  Values outputs;
  for (const ElementType type : types)
    outputs.push_back(&draft.add_value(draft.current(), text("{}/{}", label, op), type));
  draft.add_node(op, outputs[0]->name(), inputs, outputs, subgraphs).attributes = attributes;
  return outputs;
}

Term Emitter::add_input(const ValueType& type) {
  Value& input = draft.add_value(draft.current(), label + "/input", type.element);
  input.type = type;
  input.graph().define_input(input);
  return term(&input);
}

// ONNX Runtime wants each output of a subgraph to be a value of its own.
void Emitter::add_output(Value* value) { draft.current().graph->add_output(*emit("Identity", {value}).value); }

Term Emitter::constant(const Tensor& data) { return term(&draft.add_constant(label + "/constant", data)); }
Term Emitter::number(ElementType type, double number) { return constant(filled(type, {}, number)); }
Term Emitter::integer(int64_t number) { return constant(Tensor::of_ints({&number, 1}).reshaped({})); }
Term Emitter::ints(const Ints& numbers) { return constant(Tensor::of_ints(numbers)); }
Term Emitter::floats(std::initializer_list<float> numbers) { return constant(Tensor::of_floats(numbers)); }

Term Emitter::cast(Value* x, ElementType to) {
  if (x->element() == to) return term(x);
  if (to == Int64 && x->is_constant() && x->element() == Int32 && x->initializer.count() <= 2 * kMaxRank)
    return constant(Tensor::of_ints(*known_integers(x)).reshaped(x->initializer.shape()));
  return term(emit_all("Cast", {x}, {{"to", to}}, {to})[0]);
}

Term Emitter::transpose(Value* x, const Ints& permutation) {
  require(permutation.size() <= kMaxRank && std::ranges::is_permutation(permutation, axis_range(0, permutation.size())),
          "{} is not an order of axes", permutation);
  if (is_identity(permutation)) return term(x);
  const auto is_weights = [&](const Value* value) {
    return value->is_constant() && value->rank() == permutation.size();
  };
  if (is_weights(x)) return term(&draft.transposed_constant(*x, permutation));

  // Weights are reordered in the type that they are stored in.
  if (const Node* widening = standard_producer(x, "Cast"); widening != nullptr && is_weights(widening->input(0)))
    return cast(transpose(widening->input(0), permutation), x->element());
  const Node* decoding = standard_producer(x, "DequantizeLinear");
  if (decoding == nullptr || !is_weights(decoding->input(0)) || !decoding->input(1)->is_constant() ||
      decoding->attributes.has("block_size"))
    return emit("Transpose", {x}, {{"perm", permutation}});
  Attributes attributes = decoding->attributes;
  if (attributes.has("axis"))
    attributes.set(
        {"axis", inverse_permutation(permutation)[normalize_axis(attributes.integer("axis"), permutation.size())]});
  return emit(decoding->op, decoding->inputs_with(0, transpose(decoding->input(0), permutation)), attributes);
}

Term Emitter::reshape(Value* x, Value* shape) {
  const bool may_have_zero = !is_short_list(shape) || known_integers(shape)->contains(0);
  return emit("Reshape", {x, shape}, may_have_zero ? Attributes{{"allowzero", 1}} : Attributes());
}

Term Emitter::reshape(Value* x, const Ints& shape) {
  if (x->is_constant() && shape == Ints{-1})
    return constant(x->initializer.reshaped({static_cast<int64_t>(x->initializer.count())}));
  if (x->is_constant() && shape.empty() && x->initializer.count() == 1) return constant(x->initializer.reshaped({}));
  return reshape(x, ints(shape));
}

Term Emitter::unsqueeze(Value* x, const Ints& axes) {
  return axes.empty() ? term(x) : emit("Unsqueeze", {x, ints(axes)});
}
Term Emitter::squeeze(Value* x, const Ints& axes) { return axes.empty() ? term(x) : emit("Squeeze", {x, ints(axes)}); }

Term Emitter::gather(Value* x, Value* indices, int64_t axis) {
  if (axis != 0 || !is_short_list(x) || !indices->is_constant() || indices->initializer.count() > 2 * kMaxRank)
    return emit("Gather", {x, indices}, {{"axis", axis}});
  const Ints list = *known_integers(x);
  Ints picked;
  for (const int64_t index : indices->data().to_ints()) picked.push_back(list[normalize_axis(index, list.size())]);
  return constant(Tensor::of_ints(picked).reshaped(indices->initializer.shape()));
}

Term Emitter::concat(const Values& parts, int64_t axis) {
  require(!parts.empty(), "it has no inputs");
  if (axis != 0 || !std::ranges::all_of(parts, is_short_list)) return emit("Concat", parts, {{"axis", axis}});
  Ints joined;
  for (Value* part : parts) joined.append(*known_integers(part));
  return ints(joined);
}

Term Emitter::slice(Value* x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  return emit("Slice", {x, ints({start}), ints({end}), ints({axis}), ints({step})});
}

Term Emitter::clip(Value* x, double low, double high) {
  return emit("Clip", {x, number(x->element(), low), number(x->element(), high)});
}

Term Emitter::reduce(std::string_view op, Value* x, const Ints& axes, bool keeps_axes) {
  return axes.empty() ? term(x) : emit(op, {x, ints(axes)}, {{"keepdims", keeps_axes}});
}

Term Emitter::size_of(Value* x, int64_t axis) {
  Attributes range{{"start", axis}};
  if (axis != -1) range.set({"end", axis + 1});
  return emit("Shape", {x}, range);
}

Term Emitter::iota(Value* count) { return emit("Range", {integer(0), reshape(count, Ints()), integer(1)}); }

}  // namespace tenrec::tflite
