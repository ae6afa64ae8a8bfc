#include "onnx/import/operators/tabular.h"

#include <cmath>
#include <numbers>

#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

Tensor as_vector(const Attribute& attribute) {
  if (!attribute.tensor.is_none()) {
    return attribute.tensor.loaded().reshaped({static_cast<int64_t>(attribute.tensor.count())});
  }
  using Kind = Attribute::Kind;
  if (attribute.kind == Kind::Int || attribute.kind == Kind::Ints) return Tensor::of_ints(attribute.ints);
  if (attribute.kind == Kind::Float || attribute.kind == Kind::Floats) return Tensor::of_floats(attribute.floats);
  return Tensor::of_strings(attribute.strings);
}

// Winitzki's approximation of the inverse error function, with the constant that ONNX Runtime and ONNX's reference use.
Expr probit(Expr p) {
  constexpr double kShape = 0.147;
  const Expr centred = p * 2 - 1;
  const Expr logarithm = apply("Log", (1 - centred) * (centred + 1));
  const Expr middle = logarithm * 0.5 + 2 / (std::numbers::pi * kShape);
  const Expr square = apply("Sqrt", middle * middle - logarithm / kShape) - middle;
  return apply("Sign", centred) * apply("Sqrt", square * 2);
}

}  // namespace

Tensor optional_list(const ImportContext& node, std::initializer_list<std::string_view> names) {
  Tensor chosen;
  for (const std::string_view name : names) {
    const Attribute* attribute = node.attributes.find(name);
    if (attribute == nullptr) continue;
    const Tensor list = as_vector(*attribute);
    require(list.count() == 0 || chosen.count() == 0, "attribute \"{}\" is given in another type too", name);
    if (chosen.count() == 0) chosen = list;
  }
  return chosen;
}

Tensor required_list(const ImportContext& node, std::initializer_list<std::string_view> names) {
  const Tensor list = optional_list(node, names);
  require(!list.is_none(), "attribute \"{}\" is missing", *names.begin());
  return list;
}

void require_length(std::string_view name, size_t length, size_t count) {
  require(length == count, "attribute \"{}\" has {} elements, but must have {}", name, length, count);
}

Expr at_least_a_row(Expr x) {
  return x->has_rank() && x->rank() >= 2 ? x : apply("Expand", x, x.builder->ints({1, 1}));
}

Expr as_table(Expr x, ElementType type) {
  require(x->element() != ElementType::String, "it takes numbers, not strings");
  x = at_least_a_row(x.builder->cast(x, type));
  return x->has_rank() && x->rank() == 2 ? x : x.builder->emit("Flatten", {x}, {{"axis", 1}});
}

PostTransform post_transform_of(const ImportContext& node) {
  return static_cast<PostTransform>(
      node.attributes.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

Expr transformed(ImportContext& node, Expr scores, PostTransform transform) {
  if (transform == PostTransform::None) return scores;
  if (transform == PostTransform::Logistic) return apply("Sigmoid", scores);
  if (transform == PostTransform::Probit) return probit(scores);
  if (transform == PostTransform::SoftmaxZero) {
    constexpr double kCountsAsZero = 1e-7;
    scores = where(apply("LessOrEqual", apply("Abs", scores), kCountsAsZero), number_like(scores, -INFINITY), scores);
  }
  return node.onnx("Softmax", {scores});
}

Expr with_first_class(Expr scores, bool are_probabilities) {
  return scores.builder->concat({(are_probabilities ? 1 : 0) - scores, scores}, 1);
}

Expr best_class(Expr scores) {
  return scores.builder->emit("ArgMax", {scores}, ArgReduce{.axis = 1, .keeps_axis = false});
}

Expr class_above(Expr scores, double threshold) {
  Builder& builder = *scores.builder;
  return builder.cast(builder.squeeze(apply("Greater", scores, threshold), {1}), ElementType::Int64);
}

void finish_classifier(ImportContext& node, const Tensor& labels, Expr classes, Expr scores) {
  node.set_output(0, node.gather(node.constant(labels), classes));
  node.set_output(1, transformed(node, scores, post_transform_of(node)));
}

}  // namespace tenrec
