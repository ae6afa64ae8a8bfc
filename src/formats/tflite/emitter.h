#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/tflite/draft.h"

namespace tenrec::tflite {

class Emitter;

// A value that arithmetic can be written on. A number takes the element type of the other side.
struct Term {
  Emitter* emitter = nullptr;
  Value* value = nullptr;

  operator Value*() const { return value; }
  Value* operator->() const { return value; }
};

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);
Term operator+(Term a, double b);
Term operator-(Term a, double b);
Term operator*(Term a, double b);
Term operator/(Term a, double b);
Term operator-(double a, Term b);

// Writes ONNX nodes into a draft, and names them after `label`. What only rearranges weights or does arithmetic on a
// few constant indices is done at once, so that the graph reads as an exporter's does.
class Emitter {
 public:
  Emitter(Draft& draft, std::string label) : draft(draft), label(std::move(label)) {}

  Term term(Value* value) { return {this, value}; }
  // The output's element type is the first input's, but for comparisons and the like.
  Term emit(std::string_view op, const Values& inputs, const Attributes& attributes = {});
  Values emit_all(std::string_view op, const Values& inputs, const Attributes& attributes,
                  const SmallVector<ElementType>& types, std::span<Scope> subgraphs = {});
  // An input or an output of the current subgraph.
  Term add_input(const ValueType& type);
  void add_output(Value* value);

  Term constant(const Tensor& data);
  Term number(ElementType type, double number);
  Term integer(int64_t number);
  Term ints(const Ints& numbers);
  Term floats(std::initializer_list<float> numbers);

  Term cast(Value* x, ElementType to);
  Term transpose(Value* x, const Ints& permutation);
  // A 0 in the shape is a size.
  Term reshape(Value* x, Value* shape);
  Term reshape(Value* x, const Ints& shape);
  Term unsqueeze(Value* x, const Ints& axes);
  Term squeeze(Value* x, const Ints& axes);
  Term expand(Value* x, Value* shape) { return emit("Expand", {x, shape}); }
  Term gather(Value* x, Value* indices, int64_t axis = 0);
  Term concat(const Values& parts, int64_t axis = 0);
  Term slice(Value* x, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
  Term where(Value* condition, Value* chosen, Value* otherwise) {
    return emit("Where", {condition, chosen, otherwise});
  }
  Term clip(Value* x, double low, double high);
  Term reduce(std::string_view op, Value* x, const Ints& axes, bool keeps_axes);
  Term shape_of(Value* x) { return emit("Shape", {x}); }
  // A list of one.
  Term size_of(Value* x, int64_t axis);
  // The int64 numbers from 0 up to, but without, `count`, which has one element.
  Term iota(Value* count);

  Draft& draft;
  const std::string label;
};

// The elements of a constant of integers.
std::optional<Ints> known_integers(Value* value);

}  // namespace tenrec::tflite
