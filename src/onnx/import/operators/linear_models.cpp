#include "base/checked.h"
#include "graph/shape_context.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/tabular.h"
#include "ops/matmul.h"

// Linear models, and support vector machines, which are linear in a kernel's values.
namespace tenrec {
namespace {

Expr matrix(ImportContext& node, std::string_view name, int64_t rows) {
  const std::span<const float> numbers = node.attributes.floats(name);
  require(rows > 0 && !numbers.empty() && std::ssize(numbers) % rows == 0,
          "the {} numbers of attribute \"{}\" don't make {} rows", numbers.size(), name, rows);
  return node.constant(Tensor::of_floats(numbers).reshaped({rows, std::ssize(numbers) / rows}));
}

Expr vector(ImportContext& node, std::string_view name, size_t count) {
  require_length(name, node.attributes.floats(name).size(), count);
  return node.constant(Tensor::of_floats(node.attributes.floats(name)));
}

Expr dot_with_rows(Expr x, Expr rows) { return x.builder->emit("MatMul", {x, rows}, MatMul{.transpose_b = true}); }

Expr linear_scores(ImportContext& node, int64_t targets) {
  const Expr product = dot_with_rows(as_table(node.input(0)), matrix(node, "coefficients", targets));
  return node.attributes.floats("intercepts").empty() ? product : product + vector(node, "intercepts", targets);
}

Tensor class_labels(const ImportContext& node) {
  return required_list(node, {"classlabels_ints", "classlabels_strings"});
}

void import_linear_regressor(ImportContext& node) {
  node.set_output(
      0, transformed(node, linear_scores(node, node.attributes.integer("targets", 1)), post_transform_of(node)));
}

void import_linear_classifier(ImportContext& node) {
  node.ignore({"multi_class"});  // It tells how the model was trained.
  const Tensor labels = class_labels(node);
  const Dim features = as_table(node.input(0))->dims()[1];
  const size_t intercepts = node.attributes.floats("intercepts").size();
  const bool one_row = intercepts == 1 || features == std::ssize(node.attributes.floats("coefficients"));
  const bool is_binary = labels.count() == 2 && one_row;
  const Expr scores = linear_scores(node, is_binary ? 1 : labels.count());
  if (!is_binary) return finish_classifier(node, labels, best_class(scores), scores);
  finish_classifier(node, labels, class_above(scores, 0),
                    with_first_class(scores, suits_probabilities(post_transform_of(node))));
}

// The kernel function of each row and each support vector.
Expr kernel_values(ImportContext& node, int64_t count) {
  enum Kernel : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };
  const size_t kernel = node.attributes.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  const std::span<const float> parameters = node.attributes.floats("kernel_params");
  const auto parameter = [&](size_t index) { return index < parameters.size() ? parameters[index] : 0; };
  const Expr x = as_table(node.input(0));
  const Expr vectors = matrix(node, "support_vectors", count);
  if (kernel == kRadial) return apply("Exp", apply("SquaredDistances", x, vectors) * -parameter(0));
  const Expr product = dot_with_rows(x, vectors);
  if (kernel == kLinear) return product;
  const Expr affine = product * parameter(0) + parameter(1);
  return kernel == kSigmoid ? apply("Tanh", affine) : node.onnx("Pow", {affine, number_like(affine, parameter(2))});
}

// Without support vectors, the coefficients weigh the features themselves.
Expr svm_scores(ImportContext& node, int64_t vectors, int64_t targets) {
  node.ignore({"kernel_type", "kernel_params", "support_vectors"});
  const std::span<const float> rho = node.attributes.floats("rho");
  require(!rho.empty(), "attribute \"rho\" is missing");
  const Expr terms = vectors == 0 ? as_table(node.input(0)) : kernel_values(node, vectors);
  return dot_with_rows(terms, matrix(node, "coefficients", targets)) + rho[0];
}

void import_svm_regressor(ImportContext& node) {
  Expr scores = svm_scores(node, node.attributes.integer("n_supports", 0), 1);
  if (node.attributes.flag("one_class")) scores = node.cast(apply("Greater", scores, 0), ElementType::Float32) * 2 - 1;
  node.set_output(0, transformed(node, scores, post_transform_of(node)));
}

// The score of each pair of classes. The coefficients have a row for each opponent of a vector's own class.
Expr pair_scores(ImportContext& node, const Ints& vectors_per_class, int64_t total) {
  const int64_t classes = std::ssize(vectors_per_class);
  const Expr values = kernel_values(node, total);
  const Expr coefficients = matrix(node, "coefficients", classes - 1);
  unify(coefficients->dims()[1], total, "the numbers of coefficients and of support vectors");
  const Expr rho = vector(node, "rho", checked_size(classes, classes - 1) / 2);
  Values shares;
  Ints of_first;
  Ints of_second;
  for (int64_t first = 0, start = 0; first < classes; start += vectors_per_class[first++]) {
    const int64_t end = start + vectors_per_class[first];
    shares.push_back(dot_with_rows(node.slice(values, 1, start, end), node.slice(coefficients, 1, start, end)));
    for (int64_t second = first + 1; second < classes; ++second) {
      of_first.push_back(first * (classes - 1) + second - 1);
      of_second.push_back(second * (classes - 1) + first);
    }
  }
  const Expr all = node.concat(shares, 1);
  return node.gather(all, node.ints(of_first), 1) + node.gather(all, node.ints(of_second), 1) + rho;
}

void import_svm_classifier(ImportContext& node) {
  node.ignore({"prob_a", "prob_b"});
  const Tensor labels = class_labels(node);
  const Ints& vectors_per_class = node.attributes.ints("vectors_per_class");
  int64_t total = 0;
  for (const int64_t count : vectors_per_class) {
    require(count >= 0, "a class can't have {} support vectors", count);
    total = checked_add(total, count);
  }
  if (total == 0) {
    const Expr scores = svm_scores(node, 0, labels.count());
    return finish_classifier(node, labels, best_class(scores), scores);
  }

  require_length("vectors_per_class", vectors_per_class.size(), labels.count());
  const Attributes classes{{"classes", labels.count()}};
  Expr scores = pair_scores(node, vectors_per_class, total);
  const Expr winners = best_class(node.emit("CountWins", {scores}, classes));
  if (!node.attributes.floats("prob_a").empty()) {
    const size_t pairs = node.attributes.floats("rho").size();
    const Expr against = scores * vector(node, "prob_a", pairs) + vector(node, "prob_b", pairs);
    scores = node.emit("CouplePairs", {apply("Sigmoid", 0 - against)}, classes);
  } else if (labels.count() == 2) {
    scores = with_first_class(scores, false);
  }
  finish_classifier(node, labels, winners, scores);
}

constexpr Importer kImporters[] = {
    {"LinearClassifier", 1, import_linear_classifier, kMlDomain},
    {"LinearRegressor", 1, import_linear_regressor, kMlDomain},
    {"SVMClassifier", 1, import_svm_classifier, kMlDomain},
    {"SVMRegressor", 1, import_svm_regressor, kMlDomain},
};

}  // namespace

std::span<const Importer> linear_model_importers() { return kImporters; }

}  // namespace tenrec
