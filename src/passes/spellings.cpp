#include "passes/spellings.h"

#include <cmath>

#include "ops/movement.h"

namespace tenrec {
namespace {

std::optional<Dim> only_element(Value* value) {
  if (value == nullptr) return std::nullopt;
  const std::optional<Dims> elements = value->is_constant() ? to_dims(value->data().to_ints()) : value->contents;
  return elements && elements->size() == 1 ? std::optional(elements->back()) : std::nullopt;
}

}  // namespace

Value* without_scale(const Value& value, double& scale) {
  const Node* node = value.producer();
  if (node == nullptr || node->has_control_edges() || !(node->is("Mul") || node->is("Div"))) return nullptr;
  for (size_t slot = node->is("Mul") ? 0 : 1; slot < 2; ++slot) {
    const std::optional<double> number = node->input(slot)->scalar();
    Value* other = node->input(1 - slot);
    if (!number || *number == 0 || !std::isfinite(*number) || other->type.dims != value.type.dims) continue;
    scale *= node->is("Mul") ? *number : 1 / *number;
    return other;
  }
  return nullptr;
}

std::optional<Columns> as_columns(const Value* value) {
  const Node* slice = value == nullptr ? nullptr : produced_by(value, "Slice");
  if (slice == nullptr || slice->has_control_edges() || !value->has_rank()) return std::nullopt;
  const std::optional<Dim> start = only_element(slice->input(Slice::kStarts));
  const std::optional<Dim> end = only_element(slice->input(Slice::kEnds));
  const std::optional<Dim> axis = only_element(slice->input(Slice::kAxes));
  if (!start || !end || (axis != Dim(-1) && axis != Dim(std::ssize(value->dims()) - 1))) return std::nullopt;
  if (slice->input(Slice::kSteps) != nullptr && only_element(slice->input(Slice::kSteps)) != Dim(1))
    return std::nullopt;
  return Columns{slice->input(Slice::kInput), *start, *end};
}

}  // namespace tenrec
