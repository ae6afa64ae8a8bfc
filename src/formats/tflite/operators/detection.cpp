// Non-maximum suppression. TFLite's results have a fixed length, and are filled up with zeros.
#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/tflite/custom_options.h"
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Rows of [0, class, box], for boxes [count, 4] and scores [classes, count].
Term suppress(Operation& op, Term boxes, Term scores, Term most, Term overlap, Term threshold) {
  return op.emit("NonMaxSuppression", {op.unsqueeze(boxes, {0}), op.unsqueeze(scores, {0}), most, overlap, threshold});
}

Term column(Term rows, int64_t index) { return rows.emitter->gather(rows, rows.emitter->integer(index), 1); }

Term filled_up(Term rows, Term length, int64_t axis = 0) {
  Emitter& emitter = *rows.emitter;
  const Term pads = emitter.concat({emitter.ints({0}), length - emitter.size_of(rows, axis)});
  return emitter.emit("Pad", {rows, pads, nullptr, emitter.ints({axis})});
}

enum SuppressionInput { kBoxes, kScores, kMost, kOverlap, kThreshold, kSigma };

// The indices and scores of the boxes that are kept, and their number.
Values suppress_hard(Operation& op) {
  const auto listed = [&](Term scalar) { return op.reshape(scalar, Ints{-1}); };
  const Term most = listed(op.indices(kMost));
  const Term scores = op.input(kScores);
  // The next float below, since an overlap at the threshold suppresses, as it doesn't in ONNX.
  const Term overlap = listed(op.input(kOverlap)) * std::nextafter(1.0F, 0.0F);
  const Term kept =
      column(suppress(op, op.input(kBoxes), op.unsqueeze(scores, {0}), most, overlap, listed(op.input(kThreshold))), 2);
  const auto whole = [&](Term list) { return op.reshape(filled_up(list, most), most); };
  return {whole(kept), whole(op.gather(scores, kept)), op.emit("Size", {kept})};
}

// Each step takes the best box that is left, and lowers the scores of those that it overlaps.
Values suppress_softly(Operation& op) {
  const Term corners = op.reshape(op.input(kBoxes), {-1, 2, 2});
  const Term low = op.reduce("ReduceMin", corners, {1}, false);
  const Term high = op.reduce("ReduceMax", corners, {1}, false);
  const Term areas = op.reduce("ReduceProd", high - low, {1}, false);
  const Term sigma = op.input(kSigma);
  const Term zero = op.number(Float32, 0);
  const Term decay = op.where(op.emit("Greater", {sigma, zero}), op.number(Float32, -0.5) / sigma, zero);
  const Term numbers = op.iota(op.shape_of(areas));
  const Values results =
      scan(op, {op.input(kScores)}, {op.iota(op.indices(kMost))}, false, [&](const Values& items) -> Values {
        const Term scores = op.term(items[0]);
        const Term best = op.emit("ArgMax", {scores}, {{"keepdims", 0}});
        const Term score = op.gather(scores, best);
        const Term sides = op.emit("Min", {high, op.gather(high, best)}) - op.emit("Max", {low, op.gather(low, best)});
        const Term shared = op.reduce("ReduceProd", op.emit("Relu", {sides}), {1}, false);
        const Term overlap = op.where(equal(shared, 0), zero, shared / (areas + op.gather(areas, best) - shared));
        const Term is_gone = op.emit(
            "Or", {op.emit("GreaterOrEqual", {overlap, op.input(kOverlap)}), op.emit("Equal", {numbers, best})});
        const Term lowered =
            op.where(is_gone, op.number(Float32, -kInfinity), scores * op.emit("Exp", {overlap * overlap * decay}));
        const Term is_kept = op.emit("Greater", {score, op.input(kThreshold)});
        return {lowered, op.where(is_kept, best, op.integer(0)), op.where(is_kept, score, zero),
                op.cast(is_kept, Int32)};
      });
  return {results[1], results[2], op.reduce("ReduceSum", results[3], {0}, false)};
}

void translate_suppression_v4(Operation& op) {
  const Values results = suppress_hard(op);
  op.set_outputs({results[0], results[2]});
}

void translate_suppression_v5(Operation& op) {
  op.set_outputs(op.stored(kSigma)->scalar() == 0 ? suppress_hard(op) : suppress_softly(op));
}

// From offsets to anchors, each as a centre and a size, to corners.
Term decode_boxes(Operation& op, const Attributes& options) {
  const auto pair = [&](const char* y, const char* x) {
    return op.floats({static_cast<float>(number_in(options, y)), static_cast<float>(number_in(options, x))});
  };
  const Term offsets = op.squeeze(op.input(0), {0});
  const Term anchors = op.input(2);
  const Term anchor_sizes = op.slice(anchors, 1, 2, 4);
  const Term centres =
      op.slice(offsets, 1, 0, 2) / pair("y_scale", "x_scale") * anchor_sizes + op.slice(anchors, 1, 0, 2);
  const Term halves = op.emit("Exp", {op.slice(offsets, 1, 2, 4) / pair("h_scale", "w_scale")}) * (anchor_sizes * 0.5);
  return op.concat({centres - halves, centres + halves}, 1);
}

// By default each box competes with its best class alone. Regular suppression goes class by class.
void translate_detection_post_process(Operation& op) {
  constexpr int64_t kDetectionsPerClass = 100;
  const Attributes options = op.custom_options();
  const int64_t most = count_in(options, "max_detections", 1);
  const int64_t per_box = count_in(options, "max_classes_per_detection", 1);
  const int64_t classes = count_in(options, "num_classes", 1);
  const Term boxes = decode_boxes(op, options);
  // The background may come first.
  const Term scores = op.slice(op.squeeze(op.input(1), {0}), 1, -classes, INT64_MAX);
  const auto suppressed = [&](Term by_class, int64_t limit) {
    // A score at the threshold passes, as it doesn't in ONNX.
    const float threshold = std::nextafter(static_cast<float>(number_in(options, "nms_score_threshold")), -kInfinity);
    return suppress(op, boxes, by_class, op.ints({limit}),
                    op.floats({static_cast<float>(number_in(options, "nms_iou_threshold"))}), op.floats({threshold}));
  };

  Term kept;
  Values found;  // Their scores and their classes.
  int64_t width = 1;
  if (number_in(options, "use_regular_nms", 0) != 0) {
    const Term by_class = op.transpose(scores, {1, 0});
    const Term rows =
        suppressed(by_class, options.has("detections_per_class") ? count_in(options, "detections_per_class", 1)
                                                                 : kDetectionsPerClass);
    const Term candidates = op.emit("GatherND", {by_class, op.slice(rows, 1, 1, 3)});
    const Values best =
        op.emit_all("TopK", {candidates, op.emit("Min", {op.size_of(rows, 0), op.ints({most})})}, {}, {Float32, Int64});
    kept = op.gather(column(rows, 2), best[1]);
    found = {best[0], op.gather(column(rows, 1), best[1])};
  } else {
    width = per_box;
    kept = column(suppressed(op.unsqueeze(op.reduce("ReduceMax", scores, {1}, false), {0}), most), 2);
    found = op.emit_all("TopK", {op.gather(scores, kept), op.ints({std::min(per_box, classes)})}, {}, {Float32, Int64});
    for (Value*& part : found) part = filled_up(op.term(part), op.ints({width}), 1);
  }

  const auto whole = [&](Value* rows, const Ints& shape) {
    return op.reshape(filled_up(op.term(rows), op.ints({most * per_box / width})), shape);
  };
  const Term corners = op.emit("Tile", {op.gather(boxes, kept), op.ints({1, width})});
  op.set_outputs({whole(corners, {1, most * per_box, 4}), whole(found[1], {1, most * per_box}),
                  whole(found[0], {1, most * per_box}), op.shape_of(kept)});
}

constexpr Translator kTranslators[] = {
    {120, "NON_MAX_SUPPRESSION_V4", translate_suppression_v4},
    {121, "NON_MAX_SUPPRESSION_V5", translate_suppression_v5},
    {kCustom, "TFLite_Detection_PostProcess", translate_detection_post_process},
};

}  // namespace

std::span<const Translator> detection_translators() { return kTranslators; }

}  // namespace tenrec::tflite
