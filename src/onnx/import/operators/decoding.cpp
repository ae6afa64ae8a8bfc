// ONNX Runtime's helpers for the loop around a decoder.
#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/indexing.h"

namespace tenrec {
namespace {

// Bans each token that would complete an n-gram which the sequence has already.
void expand_ngram_repeat_block(ImportContext& node) {
  const int64_t size = node.attributes.integer("ngram_size");
  require(size > 0, "ngram_size is {}, but must be positive", size);
  const Expr ids = of_rank(node.input(0), 2, "input_ids");
  const Expr scores = shaped(node.input(1), {node.size_of(ids, 0), nullptr}, "scores");
  // No n-gram fits once it is longer than the sequence, however much.
  const Expr grams = sliding_windows(ids, 1, apply("Min", node.size_of(ids, 1) + 1, node.integer(size)));
  const Expr tail = node.slice(node.slice(grams, 1, -1), 2, 1);
  const Expr matches = node.cast(apply("Equal", node.slice(grams, 2, 0, -1), tail), ElementType::Int64);
  const Expr repeats = apply("Equal", node.squeeze(reduce("ReduceSum", matches, {2}), {2}), node.integer(size - 1));
  const Expr tokens = where(repeats, node.gather(grams, node.integer(-1), 2), number_like(ids, 0));
  node.become("ScatterElements",
              {scores, bounded(tokens, node.size_of(scores, 1), "the token"),
               where(repeats, number_like(scores, -INFINITY), number_like(scores, INFINITY))},
              Scatter{.axis = 1, .reduction = Scatter::Reduction::Min});
}

void import_bifurcation_detector(ImportContext& node) {
  node.set_outputs(node.emit_all(node.op, {node.input(0), node.input(1), node.input(2), node.optional_input(3)},
                                 node.attributes.only({"min_ngram_size", "max_ngram_size"}), 2));
}

void import_time_warping(ImportContext& node) { node.set_output(0, apply(node.op, node.input(0))); }

constexpr Importer kImporters[] = {
    {"BifurcationDetector", 1, import_bifurcation_detector, kMicrosoftDomain},
    {"DynamicTimeWarping", 1, import_time_warping, kMicrosoftDomain},
    {"NGramRepeatBlock", 1, expand_ngram_repeat_block, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> decoding_importers() { return kImporters; }

}  // namespace tenrec
