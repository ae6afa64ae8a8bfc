#include "builder/builder.h"

#include <cassert>

#include "graph/evaluation.h"
#include "kernels/elementwise/convert.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

Expr like(Expr other, double number) { return other.builder->scalar(other->element(), number); }

}  // namespace

Expr operator+(const Expr& a, const Expr& b) { return a.builder->emit("Add", {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return a.builder->emit("Sub", {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return a.builder->emit("Mul", {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return a.builder->emit("Div", {a, b}); }
Expr operator+(const Expr& a, double b) { return a + like(a, b); }
Expr operator-(const Expr& a, double b) { return a - like(a, b); }
Expr operator*(const Expr& a, double b) { return a * like(a, b); }
Expr operator/(const Expr& a, double b) { return a / like(a, b); }
Expr operator-(double a, const Expr& b) { return like(b, a) - b; }
Expr operator/(double a, const Expr& b) { return like(b, a) / b; }

Values in_slots(std::initializer_list<SlotValue> inputs) {
  Values values;
  for (const auto [slot, value] : inputs) {
    assert(slot >= values.size());
    values.resize(slot);
    values.push_back(value);
  }
  return values;
}

Expr Builder::emit(std::string_view op, const Values& inputs, const OpParametersView& parameters) {
  return expr(emit_all(op, inputs, parameters, 1)[0]);
}

Expr Builder::emit(std::string_view op, const Values& inputs, const Attributes& attributes) {
  return expr(emit_all(op, inputs, attributes, 1)[0]);
}

Values Builder::emit_all(std::string_view op, const Values& inputs, const OpParametersView& parameters,
                         size_t output_count) {
  return finish(add_node(op, inputs, {}, parameters, output_count));
}

Values Builder::emit_all(std::string_view op, const Values& inputs, const Attributes& attributes, size_t output_count) {
  return emit_with_subgraphs(op, inputs, {}, attributes, output_count, {});
}

Expr Builder::emit_like(const Node& model, const Values& inputs) {
  return expr(emit_all_like(model, inputs, model.parameters)[0]);
}

Values Builder::emit_all_like(const Node& model, const Values& inputs, const OpParametersView& parameters) {
  return finish(add_node(model.op, inputs, model.attributes, parameters, model.outputs().size()));
}

Values Builder::emit_with_subgraphs(std::string_view op, const Values& inputs, const Values& captures,
                                    const Attributes& attributes, size_t output_count,
                                    std::vector<Subgraph> subgraphs) {
  Values all_inputs = inputs;
  all_inputs.append(captures);
  Node& node = add_node(op, all_inputs, attributes, OpParameters(), output_count);
  node.subgraphs = std::move(subgraphs);
  node.capture_count = captures.size();
  return finish(node);
}

Node& Builder::add_node(std::string_view op, const Values& inputs, const Attributes& attributes,
                        const OpParametersView& parameters, size_t output_count) {
  const OpDef& definition = core_op(op);
  assert(parameters.type == nullptr || parameters.type == definition.parameters);
  assert(definition.parameters == nullptr || attributes.begin() == attributes.end());
  Values outputs(output_count);
  for (Value*& output : outputs) output = &graph.add_value();

  Node& node = graph.add_node(op, inputs, outputs, before_);
  node.definition = &definition;
  node.origin = origin;
  node.attributes = attributes;
  node.parameters = OpParameters(definition.parameters, parameters.data);
  return node;
}

Values Builder::finish(Node& node) {
  infer_symbolically(node);
  const Values outputs = node.outputs();
  const std::vector<Tensor> folded = fold(node, folding);
  if (folded.empty()) return outputs;
  graph.remove(node);
  for (size_t slot = 0; slot < outputs.size(); ++slot) graph.define_constant(*outputs[slot], folded[slot]);
  return outputs;
}

Expr Builder::constant(const Tensor& data) { return expr(&graph.add_constant(data)); }
Expr Builder::ints(const Ints& values) { return constant(Tensor::of_ints(values)); }
Expr Builder::integer(int64_t value) { return constant(Tensor::of_ints({&value, 1}).reshaped({})); }

Expr Builder::scalar(ElementType type, double value) {
  require(type != ElementType::String && type != ElementType::Undefined, "{} values stand where numbers should", type);
  const Tensor tensor = Tensor::uninitialized(type, {});
  kernels::convert(ElementType::Float64, &value, type, tensor.data(), 1);
  return constant(tensor);
}

Expr Builder::cast(Value* x, ElementType type) {
  return x->element() == type ? expr(x) : emit("Cast", {x}, Cast{.to = type});
}

Expr Builder::transpose(Value* x, const Ints& permutation) {
  if (is_identity(permutation) && x->has_rank() && x->rank() == permutation.size()) return expr(x);
  return emit("Transpose", {x}, Transpose{.permutation = permutation});
}

Expr Builder::enter_channels_last(Value* x, size_t rank) {
  const Expr held = transpose(x, to_channels_last(rank));
  origin.transpose(to_channels_first(rank));
  return held;
}

Expr Builder::leave_channels_last(Value* x, size_t rank) {
  origin.rank = 0;
  return transpose(x, to_channels_first(rank));
}

Expr Builder::reshape(Value* x, const Ints& shape) { return emit("Reshape", {x, ints(shape)}); }

Expr Builder::regroup(Value* x, const Ints& factors, const Ints& sources) {
  return emit("Regroup", {x}, {{"factors", factors}, {"sources", sources}});
}

Expr Builder::squeeze(Value* x, const Ints& axes) { return axes.empty() ? expr(x) : emit("Squeeze", {x, ints(axes)}); }

Expr Builder::unsqueeze(Value* x, const Ints& axes) {
  return axes.empty() ? expr(x) : emit("Unsqueeze", {x, ints(axes)});
}

Expr Builder::slice(Value* x, int64_t axis, int64_t start, int64_t end) {
  return emit("Slice", {x, ints({start}), ints({end}), ints({axis})});
}

Expr Builder::gather(Value* x, Value* indices, int64_t axis) {
  return emit("Gather", {x, indices}, Gather{.axis = axis});
}

Expr Builder::concat(const Values& parts, int64_t axis) { return emit("Concat", parts, Concat{.axis = axis}); }

Expr Builder::shape_of(Value* x) { return emit("Shape", {x}); }

Expr Builder::size_of(Value* x, int64_t axis) { return gather(shape_of(x), ints({axis})); }

Expr Builder::emit(const char* op, std::initializer_list<Value*> inputs, std::initializer_list<Attribute> attributes) {
  return emit(std::string_view(op), Values(inputs), Attributes(attributes));
}

Expr Builder::emit(const char* op, std::initializer_list<Value*> inputs, const OpParametersView& parameters) {
  return emit(std::string_view(op), Values(inputs), parameters);
}

Expr Builder::ints(std::initializer_list<int64_t> values) { return ints(Ints(values)); }
Expr Builder::reshape(Value* x, std::initializer_list<int64_t> shape) { return reshape(x, Ints(shape)); }
Expr Builder::transpose(Value* x, std::initializer_list<int64_t> permutation) {
  return transpose(x, Ints(permutation));
}
Expr Builder::squeeze(Value* x, std::initializer_list<int64_t> axes) { return squeeze(x, Ints(axes)); }
Expr Builder::unsqueeze(Value* x, std::initializer_list<int64_t> axes) { return unsqueeze(x, Ints(axes)); }
Expr Builder::concat(std::initializer_list<Value*> parts, int64_t axis) { return concat(Values(parts), axis); }

Expr Builder::iota(Value* count) { return emit("Range", {integer(0), cast(count, ElementType::Int64), integer(1)}); }

}  // namespace tenrec
