#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/indexing.h"

namespace tenrec {
namespace {

enum Reduction : uint8_t { kMean, kSum, kNone };

// Ignored targets are chosen away, not weighted by zero, which an infinite loss would turn into NaN.
Expr negative_log_likelihood(ImportContext& node, Expr log_probabilities) {
  Expr targets = node.cast(node.input(1), ElementType::Int64);
  Expr ignored = node.scalar(ElementType::Bool, 0);
  if (node.attributes.has("ignore_index")) {
    ignored = apply("Equal", targets, node.integer(node.attributes.integer("ignore_index")));
  }
  const Expr classes = node.size_of(log_probabilities, 1);
  targets = bounded(where(ignored, node.integer(0), targets), classes, "the target");

  const Expr zero = number_like(log_probabilities, 0);
  const Expr class_weights = node.has_input(2) ? node.input(2) : apply("Expand", number_like(zero, 1), classes);
  const Expr weights = where(ignored, zero, node.gather(class_weights, targets));
  const Expr picked = node.emit("GatherElements", {log_probabilities, node.unsqueeze(targets, {1})}, Gather{.axis = 1});
  const Expr losses = where(ignored, zero, apply("Neg", node.squeeze(picked, {1})) * weights);

  const size_t reduction = node.attributes.choice("reduction", {"mean", "sum", "none"});
  if (reduction == kNone) return losses;
  const Expr sum = reduce_all("ReduceSum", losses);
  return reduction == kSum ? sum : sum / reduce_all("ReduceSum", weights);
}

void expand_likelihood_loss(ImportContext& node) { node.set_output(0, negative_log_likelihood(node, node.input(0))); }

void expand_cross_entropy_loss(ImportContext& node) {
  const Expr log_probabilities = node.onnx("LogSoftmax", {node.input(0)}, {{"axis", 1}});
  node.set_output(0, negative_log_likelihood(node, log_probabilities));
  node.set_output(1, log_probabilities);
}

constexpr Importer kImporters[] = {
    {"NegativeLogLikelihoodLoss", 12, expand_likelihood_loss},
    {"SoftmaxCrossEntropyLoss", 12, expand_cross_entropy_loss},
};

}  // namespace

std::span<const Importer> loss_importers() { return kImporters; }

}  // namespace tenrec
