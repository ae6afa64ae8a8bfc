#pragma once

#include <optional>
#include <span>

#include "base/error.h"
#include "graph/node.h"
#include "tensor/shape.h"

namespace tenrec {

// What a shape rule is told of one input. All are null if the input is absent.
struct InputFacts {
  const ValueType* type = nullptr;
  const Tensor* data = nullptr;
  const Dims* contents = nullptr;
};

// Ends a shape rule that has asked for something that won't be known until the model runs.
struct NotYetKnown {};

// A shape rule is written as if everything were known. An accessor that can't answer throws NotYetKnown, and the
// outputs keep what they were given so far. They start with the element type of input 0 and an unknown rank, so a rule
// sets any other element type first.
class ShapeContext {
 public:
  // For concrete inputs, `placeholder` stands for every size that the rule hasn't worked out yet.
  ShapeContext(const Node& node, std::span<const InputFacts> inputs, std::span<ValueType> outputs,
               std::optional<Dim> placeholder = std::nullopt);

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has(size_t input) const { return input < inputs_.size() && inputs_[input].type != nullptr; }

  const ValueType& value_type(size_t input) const;
  ElementType type(size_t input) const { return value_type(input).element; }
  bool has_rank(size_t input) const { return value_type(input).dims.has_value(); }
  const Dims& dims(size_t input) const;
  size_t rank(size_t input) const { return dims(input).size(); }

  // The elements of one of the operator's `shape_inputs`: as they are, as integers, or as far as they are known.
  bool has_data(size_t input) const { return has(input) && inputs_[input].data != nullptr; }
  Tensor data(size_t input) const;
  Ints ints(size_t input) const;
  Dims contents(size_t input) const;

  // Each passes over an absent input, and one whose type isn't known yet.
  void require_float32(size_t input) const;  // Or a narrow float, which is stored as one.
  void require_float(size_t input) const;    // float64 too.
  void require_index_type(size_t input) const;
  void require_same_type(size_t input, size_t other) const;

  // Rules take unknown sizes from here. Symbols are never freed, so planning again and again must make none.
  Dim unknown() const;
  Dims unknown_dims(size_t rank) const;

  ValueType& output(size_t index) { return outputs_[index]; }
  // These pass over an output that the node doesn't have.
  void set_type(size_t output, ElementType type);
  void set_dims(size_t output, const Dims& dims);

  const Node& node;
  const Attributes& attributes;

 private:
  bool has_type(size_t input) const { return has(input) && type(input) != ElementType::Undefined; }

  std::span<const InputFacts> inputs_;
  std::span<ValueType> outputs_;
  std::optional<Dim> placeholder_;
};

// Two dimensions that must be equal: the better known of them. Throws, naming `what`, if they conflict.
Dim unify(Dim a, Dim b, const char* what);

// The rule of an operator whose output is like its first input.
void infer_like_input(ShapeContext& context);

}  // namespace tenrec
