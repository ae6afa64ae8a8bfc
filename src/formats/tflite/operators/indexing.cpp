// Gathering and scattering.
#include <algorithm>
#include <limits>

#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

void translate_gather(Operation& op) {
  enum { kAxis, kBatchAxes };
  const Term x = op.moved(0);
  int64_t batch = op.option<int32_t>(kBatchAxes);
  if (batch == 0) {
    const Term indices = op.info(1).type == Int32 ? op.stored(1) : op.indices(1);
    return op.set_output(0, op.gather(x, indices, op.option<int32_t>(kAxis)));
  }
  // GatherND takes the axis that follows the batch.
  const auto index_rank = static_cast<int64_t>(op.rank(1));
  const auto axis = static_cast<int64_t>(normalize_axis(op.option<int32_t>(kAxis), op.rank(0)));
  if (batch < 0) batch += index_rank;
  require(batch >= 0 && batch <= axis && batch <= index_rank, "it can't have {} batch axes", batch);
  const auto swapped = [&](int64_t first_count, int64_t second_count, int64_t rank) {
    Ints order = axis_range(0, rank);
    std::rotate(order.begin() + batch, order.begin() + batch + first_count,
                order.begin() + batch + first_count + second_count);
    return order;
  };
  const auto rank = static_cast<int64_t>(op.rank(0));
  const Term picked =
      op.emit("GatherND", {op.transpose(x, swapped(axis - batch, 1, rank)), op.unsqueeze(op.indices(1), {-1})},
              {{"batch_dims", batch}});
  op.set_output(0, op.transpose(picked, swapped(index_rank - batch, axis - batch, rank - 1 + index_rank - batch)));
}

void translate_gather_nd(Operation& op) { op.set_output(0, op.emit("GatherND", {op.moved(0), op.indices(1)})); }

// The table may be quantised while the result is not.
void translate_embedding_lookup(Operation& op) { op.set_output(0, op.gather(op.moved(1), op.stored(0))); }

void translate_where(Operation& op) {
  op.set_output(0, op.transpose(op.emit("NonZero", {op.cast(op.stored(0), Bool)}), {1, 0}));
}

void translate_scatter_nd(Operation& op) {
  Term updates = op.input(1);
  if (updates->element() == Bool) updates = op.cast(updates, Int32);
  const Term zeros = op.expand(op.number(updates->element(), 0), op.indices(2));
  op.set_output(0, op.emit("ScatterND", {zeros, op.indices(0), updates}, {{"reduction", "add"}}));
}

void translate_sparse_to_dense(Operation& op) {
  const Term indices = op.rank(0) == 2 ? op.indices(0) : op.reshape(op.indices(0), {-1, 1});
  const Term values = op.expand(op.moved(2), op.size_of(indices, 0));
  op.set_output(0, op.emit("ScatterND", {op.expand(op.moved(3), op.indices(1)), indices, values}));
}

// What a segment without members holds.
double neutral_element(std::string_view reduction, ElementType type) {
  constexpr double kLargestFloat = std::numeric_limits<float>::max();
  if (reduction == "max") return is_float(type) ? -kLargestFloat : INT32_MIN;
  if (reduction == "min") return is_float(type) ? kLargestFloat : INT32_MAX;
  return reduction == "mul" ? 1 : 0;
}

// Members with a negative id go to one more segment, which is dropped.
void reduce_segments(Operation& op, Term count) {
  const Term x = op.input(0);
  const Term ids = op.indices(1);
  const Term member_shape = op.emit("Shape", {x}, {{"start", op.rank(1)}});
  const Term neutral = op.number(x->element(), neutral_element(op.onnx_op(), x->element()));
  const Term all = op.emit("ScatterND",
                           {op.expand(neutral, op.concat({count + 1, member_shape})),
                            op.unsqueeze(op.emit("Max", {ids, op.integer(-1)}), {-1}), x},
                           {{"reduction", op.onnx_op()}});
  op.set_output(0, op.slice(all, 0, 0, -1));
}

void translate_segment_sum(Operation& op) {
  reduce_segments(op, op.reduce("ReduceMax", op.concat({op.indices(1), op.ints({-1})}), {0}, true) + 1);
}

void translate_unsorted_segments(Operation& op) { reduce_segments(op, op.reshape(op.indices(2), Ints{-1})); }

Term is_diagonal(Operation& op, Term rows, Term columns) {
  return op.emit("Equal", {op.unsqueeze(op.iota(rows), {1}), op.iota(columns)});
}

void translate_matrix_diag(Operation& op) {
  const Term diagonal = op.input(0);
  const Term size = op.size_of(diagonal, -1);
  op.set_output(0,
                select(is_diagonal(op, size, size), op.unsqueeze(diagonal, {-1}), op.number(diagonal->element(), 0)));
}

void translate_matrix_set_diag(Operation& op) {
  const Term x = op.input(0);
  const Term diagonal = op.input(1);
  const Term rows = op.size_of(x, -2);
  const Term by_row = op.gather(diagonal, op.emit("Min", {op.iota(rows), op.size_of(diagonal, -1) - 1}), -1);
  op.set_output(0, select(is_diagonal(op, rows, op.size_of(x, -1)), op.unsqueeze(by_row, {-1}), x));
}

void translate_bucketize(Operation& op) {
  const ElementType type = op.info(0).type == Float32 ? Float32 : Float64;
  const Term boundaries = op.cast(op.constant(Tensor::of_floats(op.options.numbers<float>(0))), type);
  const Term has_passed = op.emit("GreaterOrEqual", {op.unsqueeze(op.cast(op.input(0), type), {-1}), boundaries});
  op.set_output(0, op.reduce("ReduceSum", op.cast(has_passed, Int32), {-1}, false));
}

constexpr Translator kTranslators[] = {
    {36, "GATHER", translate_gather, nullptr, Translator::kByParts},
    {107, "GATHER_ND", translate_gather_nd},
    {7, "EMBEDDING_LOOKUP", translate_embedding_lookup},
    {109, "WHERE", translate_where},
    {122, "SCATTER_ND", translate_scatter_nd},
    {68, "SPARSE_TO_DENSE", translate_sparse_to_dense},
    {125, "SEGMENT_SUM", translate_segment_sum, "add"},
    {155, "UNSORTED_SEGMENT_SUM", translate_unsorted_segments, "add"},
    {153, "UNSORTED_SEGMENT_PROD", translate_unsorted_segments, "mul"},
    {154, "UNSORTED_SEGMENT_MAX", translate_unsorted_segments, "max"},
    {157, "UNSORTED_SEGMENT_MIN", translate_unsorted_segments, "min"},
    {113, "MATRIX_DIAG", translate_matrix_diag},
    {115, "MATRIX_SET_DIAG", translate_matrix_set_diag},
    {147, "BUCKETIZE", translate_bucketize},
};

}  // namespace

std::span<const Translator> indexing_translators() { return kTranslators; }

}  // namespace tenrec::tflite
