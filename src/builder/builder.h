#pragma once

#include <string_view>
#include <vector>

#include "base/error.h"
#include "builder/folding.h"
#include "graph/graph.h"
#include "tensor/shape.h"

namespace tenrec {

class Builder;

// A value together with the builder that adds nodes for it, so that an expansion reads like its formula.
struct Expr {
  Builder* builder = nullptr;
  Value* value = nullptr;

  operator Value*() const { return value; }
  Value& operator*() const { return *value; }
  Value* operator->() const { return value; }
};

// A number takes the element type of the other side.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator+(const Expr& a, double b);
Expr operator-(const Expr& a, double b);
Expr operator*(const Expr& a, double b);
Expr operator/(const Expr& a, double b);
Expr operator-(double a, const Expr& b);
Expr operator/(double a, const Expr& b);

struct SlotValue {
  size_t slot;
  Value* value;
};

// The inputs of an operator that has many optional ones, from the first slot up. Those that aren't listed are absent.
Values in_slots(std::initializer_list<SlotValue> inputs);

// Adds core nodes to a graph. It infers each one's types at once, and where the inputs decide the result it returns a
// constant in the node's place.
class Builder {
 public:
  // Nodes go in front of `before`, or at the end.
  explicit Builder(Graph& graph, const Folding& folding = {}, Origin origin = {}, Node* before = nullptr)
      : graph(graph), folding(folding), origin(std::move(origin)), before_(before) {}

  // An operator takes its own struct of parameters, such as a Conv, or attributes if it has none. Left out, either has
  // its defaults.
  Expr emit(std::string_view op, const Values& inputs, const OpParametersView& parameters);
  Expr emit(std::string_view op, const Values& inputs, const Attributes& attributes = {});
  Values emit_all(std::string_view op, const Values& inputs, const OpParametersView& parameters, size_t output_count);
  Values emit_all(std::string_view op, const Values& inputs, const Attributes& attributes, size_t output_count);
  // A node like `model`, which has no subgraphs, with other inputs and perhaps other parameters.
  Expr emit_like(const Node& model, const Values& inputs);
  Values emit_all_like(const Node& model, const Values& inputs, const OpParametersView& parameters);
  // `captures` follow `inputs`, as they do in each subgraph.
  Values emit_with_subgraphs(std::string_view op, const Values& inputs, const Values& captures,
                             const Attributes& attributes, size_t output_count, std::vector<Subgraph> subgraphs);

  Expr expr(Value* value) { return {this, value}; }
  Expr constant(const Tensor& data);
  Expr ints(const Ints& values);                // int64, of rank 1.
  Expr integer(int64_t value);                  // int64, of rank 0.
  Expr scalar(ElementType type, double value);  // Of rank 0.

  // Those that would change nothing add no node.
  Expr cast(Value* x, ElementType type);
  Expr transpose(Value* x, const Ints& permutation);
  // The nodes that are emitted between these two work on images with their channels last, and their origin says so.
  Expr enter_channels_last(Value* x, size_t rank);
  Expr leave_channels_last(Value* x, size_t rank);
  // As in ONNX, 0 copies the input's dimension and -1 takes what is left.
  Expr reshape(Value* x, const Ints& shape);
  // Dimension i becomes factors[i] times the input's dimension sources[i], or factors[i] alone where sources[i] is -1.
  // One factor may be -1, to take what is left.
  Expr regroup(Value* x, const Ints& factors, const Ints& sources);
  Expr squeeze(Value* x, const Ints& axes);
  Expr unsqueeze(Value* x, const Ints& axes);
  Expr slice(Value* x, int64_t axis, int64_t start, int64_t end = INT64_MAX);
  Expr gather(Value* x, Value* indices, int64_t axis = 0);
  Expr concat(const Values& parts, int64_t axis = 0);
  Expr shape_of(Value* x);
  // One dimension, as an int64 of shape [1].
  Expr size_of(Value* x, int64_t axis);
  // 0, 1, ..., count - 1 in int64, for a `count` with one element.
  Expr iota(Value* count);

  // The same for literals. A call then has no vector to make and destroy, which is much of an expansion's code.
  Expr emit(const char* op, std::initializer_list<Value*> inputs, std::initializer_list<Attribute> attributes = {});
  Expr emit(const char* op, std::initializer_list<Value*> inputs, const OpParametersView& parameters);
  Expr ints(std::initializer_list<int64_t> values);
  Expr reshape(Value* x, std::initializer_list<int64_t> shape);
  Expr transpose(Value* x, std::initializer_list<int64_t> permutation);
  Expr squeeze(Value* x, std::initializer_list<int64_t> axes);
  Expr unsqueeze(Value* x, std::initializer_list<int64_t> axes);
  Expr concat(std::initializer_list<Value*> parts, int64_t axis = 0);

  Graph& graph;
  Folding folding;
  Origin origin;

 private:
  Node& add_node(std::string_view op, const Values& inputs, const Attributes& attributes,
                 const OpParametersView& parameters, size_t output_count);
  // Returns the outputs, which are constants if the node could be folded.
  Values finish(Node& node);

  Node* before_;
};

}  // namespace tenrec
