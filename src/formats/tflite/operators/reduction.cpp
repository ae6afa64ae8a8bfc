// Reductions, normalisations and sorting.
#include "formats/tflite/operation.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

// No axes leave it as it is, and an axis may be named twice.
Term reduced(Operation& op, Term x) {
  const bool keeps_axes = op.option<bool>(0);
  const std::optional<Ints> given = op.known(1);
  if (!given)
    return op.emit(op.onnx_op(), {x, op.reshape(op.indices(1), Ints{-1})},
                   {{"keepdims", keeps_axes}, {"noop_with_empty_axes", 1}});
  Ints axes;
  for (int64_t axis : *given) {
    if (op.rank(0) > 0) axis = static_cast<int64_t>(normalize_axis(axis, op.rank(0)));
    if (!axes.contains(axis)) axes.push_back(axis);
  }
  return op.reduce(op.onnx_op(), x, axes, keeps_axes);
}

// ONNX Runtime has few kernels for bools and narrow integers. Floats hold them exactly, and have the fastest.
Term widened(Term x, ElementType to = Float32) {
  const ElementType type = x->element();
  return type == Bool || (is_integer(type) && encoded_bits(type) < 32) ? x.emitter->cast(x, to) : x;
}

void translate_reduce(Operation& op) { op.set_output(0, reduced(op, widened(op.input(0), Int32))); }

void translate_arg_extreme(Operation& op) {
  op.set_output(0, op.emit(op.onnx_op(), {widened(op.stored(0))}, {{"axis", op.one_number(1)}, {"keepdims", 0}}));
}

void translate_cumsum(Operation& op) {
  op.set_output(0, op.emit("CumSum", {op.input(0), op.reshape(op.indices(1), Ints())},
                           {{"exclusive", op.option<bool>(0)}, {"reverse", op.option<bool>(1)}}));
}

void translate_top_k(Operation& op) {
  const Term x = widened(op.stored(0));
  const Values best = op.emit_all("TopK", {x, op.reshape(op.indices(1), Ints{-1})}, {}, {x->element(), Int64});
  op.set_outputs({op.cast(best[0], op.stored(0)->element()), best[1]});
}

void translate_unique(Operation& op) {
  const Term x = op.stored(0);
  const Term wide = is_float(x->element()) ? x : op.cast(x, Int64);
  const Values found = op.emit_all("Unique", {wide}, {{"sorted", 0}}, {wide->element(), Int64, Int64});
  op.set_outputs({found[0], found[2]});
}

void translate_softmax(Operation& op) {
  const auto beta = op.option<float>(0);
  op.set_output(0, op.emit("Softmax", {beta == 1 ? op.input(0) : op.input(0) * beta}));
}

void translate_log_softmax(Operation& op) { op.set_output(0, op.emit("LogSoftmax", {op.input(0)})); }

void translate_l2_normalization(Operation& op) {
  constexpr double kLeastNorm = 1e-6;
  const Term x = op.input(0);
  op.finish(x / op.emit("Max", {op.reduce("ReduceL2", x, {-1}, true), op.number(x->element(), kLeastNorm)}), 0);
}

// ONNX divides its alpha by the window's size.
void translate_local_response_normalization(Operation& op) {
  enum { kRadius, kBias, kAlpha, kBeta };
  const int64_t size = 2 * int64_t{op.option<int32_t>(kRadius)} + 1;
  const Term y = op.emit("LRN", {op.transpose(op.input(0), to_channels_first(4))},
                         {{"size", size},
                          {"bias", op.option<float>(kBias)},
                          {"alpha", op.option<float>(kAlpha) * static_cast<double>(size)},
                          {"beta", op.option<float>(kBeta)}});
  op.set_output(0, op.transpose(y, to_channels_last(4)));
}

constexpr Translator kTranslators[] = {
    {40, "MEAN", translate_reduce, "ReduceMean"},
    {74, "SUM", translate_reduce, "ReduceSum"},
    {81, "REDUCE_PROD", translate_reduce, "ReduceProd"},
    {82, "REDUCE_MAX", translate_reduce, "ReduceMax"},
    {89, "REDUCE_MIN", translate_reduce, "ReduceMin"},
    {91, "REDUCE_ANY", translate_reduce, "ReduceSum"},
    {140, "REDUCE_ALL", translate_reduce, "ReduceProd"},
    {56, "ARG_MAX", translate_arg_extreme, "ArgMax"},
    {79, "ARG_MIN", translate_arg_extreme, "ArgMin"},
    {128, "CUMSUM", translate_cumsum},
    {48, "TOPK_V2", translate_top_k},
    {103, "UNIQUE", translate_unique},
    {25, "SOFTMAX", translate_softmax},
    {50, "LOG_SOFTMAX", translate_log_softmax},
    {11, "L2_NORMALIZATION", translate_l2_normalization},
    {13, "LOCAL_RESPONSE_NORMALIZATION", translate_local_response_normalization},
};

}  // namespace

std::span<const Translator> reduction_translators() { return kTranslators; }

}  // namespace tenrec::tflite
