// NonMaxSuppression(boxes, scores, max_output_boxes_per_class?, iou_threshold?, score_threshold?)
#include <algorithm>

#include "base/buffer.h"
#include "kernels/elementwise/convert.h"
#include "kernels/reduce/box_suppression.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_non_max_suppression(ShapeContext& context) {
  context.set_type(0, ElementType::Int64);
  context.set_dims(0, {context.unknown(), 3});
}

// 0 if it is absent.
double number_at(const DynamicContext& context, size_t input) {
  double number = 0;
  if (!context.has(input)) return number;
  const Tensor& tensor = context.input(input);
  require(tensor.count() == 1 && tensor.type() != ElementType::String, "input {} must be one number, but is {}", input,
          type_of(tensor));
  kernels::convert(tensor.type(), tensor.data(), ElementType::Float64, &number, 1);
  return number;
}

void evaluate_non_max_suppression(DynamicContext& context) {
  const Tensor& boxes = context.input(0);
  const Tensor& scores = context.input(1);
  require(is_stored_as_float32(boxes.type()) && is_stored_as_float32(scores.type()) && scores.rank() == 3 &&
              boxes.shape() == Ints{scores.shape()[0], scores.shape()[2], 4},
          "boxes and scores must be float32[batch, boxes, 4] and float32[batch, classes, boxes], but are {} and {}",
          type_of(boxes), type_of(scores));
  const size_t count = boxes.dim(1);
  const double limit = number_at(context, 2);
  const kernels::BoxSuppression suppression{
      .boxes = count,
      .centred = context.attributes.flag("center_point_box"),
      .limit = limit > 0 ? static_cast<size_t>(std::min(limit, static_cast<double>(count))) : 0,
      .overlap_threshold = static_cast<float>(number_at(context, 3)),
      .has_score_threshold = context.has(4),
      .score_threshold = static_cast<float>(number_at(context, 4))};

  const Buffer scratch(kernels::box_suppression_scratch_bytes(suppression));
  const Buffer kept(checked_size(suppression.limit, sizeof(uint32_t)));
  Ints selected;
  const size_t classes = scores.dim(1);
  for (size_t line = 0; suppression.limit > 0 && line < scores.dim(0) * classes; ++line) {
    const size_t image = line / classes;
    const size_t kept_count =
        kernels::suppress_boxes(suppression, boxes.as<float>() + image * count * 4, scores.as<float>() + line * count,
                                kept.as<uint32_t>(), scratch.data());
    for (const uint32_t box : std::span(kept.as<uint32_t>(), kept_count)) {
      selected.append(Ints{static_cast<int64_t>(image), static_cast<int64_t>(line % classes), box});
    }
  }
  context.outputs[0] = Tensor::of_ints(selected).reshaped({static_cast<int64_t>(selected.size() / 3), 3});
}

constexpr OpDef kOps[] = {
    {.name = "NonMaxSuppression", .infer = infer_non_max_suppression, .evaluate = evaluate_non_max_suppression},
};

}  // namespace

std::span<const OpDef> non_max_suppression_ops() { return kOps; }

}  // namespace tenrec
