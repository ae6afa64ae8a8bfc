#pragma once

#include <initializer_list>
#include <string_view>

#include "onnx/import/import_context.h"

// What the importers of ai.onnx.ml share: tables of features, lists that come in several types, and scores.
namespace tenrec {

// The one of these attributes that has elements, as a vector. Failing that an empty one, or none if all are absent.
Tensor optional_list(const ImportContext& node, std::initializer_list<std::string_view> names);
// Throws if all are absent.
Tensor required_list(const ImportContext& node, std::initializer_list<std::string_view> names);
// Throws unless there are `count` of the attribute's elements.
void require_length(std::string_view name, size_t length, size_t count);

// A vector becomes one row; more axes stay.
Expr at_least_a_row(Expr x);
// As [rows, features], in a numeric type.
Expr as_table(Expr x, ElementType type = ElementType::Float32);

// Numbered as in TreeEnsemble.
enum class PostTransform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

PostTransform post_transform_of(const ImportContext& node);
Expr transformed(ImportContext& node, Expr scores, PostTransform transform);
// Two columns from that of the second class alone, which holds either probabilities or margins.
Expr with_first_class(Expr scores, bool are_probabilities);
// Whether the transform takes probabilities, or nothing. The others take margins.
inline bool suits_probabilities(PostTransform transform) {
  return transform == PostTransform::None || transform == PostTransform::Probit;
}

Expr best_class(Expr scores);
// 1 where a single column of scores is above the threshold, and else 0.
Expr class_above(Expr scores, double threshold);
// Gives a classifier its outputs: the labels of `classes`, and the scores after its post_transform.
void finish_classifier(ImportContext& node, const Tensor& labels, Expr classes, Expr scores);

}  // namespace tenrec
