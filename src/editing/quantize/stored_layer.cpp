#include "editing/quantize/stored_layer.h"

#include <algorithm>
#include <cmath>

#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

using enum ElementType;

Tensor zero_codes(ElementType type, const Ints& shape) {
  const Tensor zeros = Tensor::uninitialized(type, shape);
  std::ranges::fill(zeros.span<uint8_t>(), type == Uint8 ? kUnsignedZero : 0);
  return zeros;
}

}  // namespace

StoredLayer::StoredLayer(Transaction& edit, const Layer& layer, const RoundedWeights& weights)
    : edit_(edit), layer_(layer) {
  Splice splice = before(layer.readers[0]);
  codes_ = splice.weights(weights.codes, weights.scales.is_none() ? "float16" : "quantized");
  if (!weights.scales.is_none()) scales_ = splice.weights(weights.scales, "scale");
  if (!weights.zero_points.is_none()) zero_points_ = splice.weights(weights.zero_points, "zero_point");
}

Value* StoredLayer::oriented(Splice& splice, Value* weights, size_t axis) const {
  return axis == layer_.axis ? weights : splice.add({"Transpose", {weights}, {{"perm", Ints{1, 0}}}}, "transposed");
}

void StoredLayer::give_floats(const Reader& reader) {
  Splice splice = before(reader);
  Value* weights = oriented(splice, codes_, reader.axis);
  if (scales_ != nullptr) {
    // ONNX Runtime has a rewrite that fails on scales by channel without their zero points.
    if (zero_points_ == nullptr)
      zero_points_ = splice.weights(zero_codes(codes_->element(), scales_->initializer.shape()), "zero_point");
    Values inputs{weights, scales_, zero_points_};
    // It also refuses a matrix whose codes are of an outer graph. Folding a Reshape gives it constants of the subgraph.
    const bool is_inner_matrix = reader.scope->parent != nullptr && layer_.shape.size() == 2;
    for (size_t slot = 0; is_inner_matrix && slot < inputs.size(); ++slot)
      inputs[slot] = splice.add({"Reshape", {inputs[slot], splice.list(Ints(slot == 0 ? 2 : 1, 0), "same")}}, "inner");
    weights = splice.add({"DequantizeLinear", inputs, {{"axis", reader.axis}}}, "dequantized");
  }
  if (layer_.type != (scales_ != nullptr ? Float32 : Float16))
    weights = splice.add({"Cast", {weights}, {{"to", layer_.type}}}, "cast");
  edit_.relink(*reader.node, reader.slot, weights);
}

// With a DequantizeLinear before the Gather, other runtimes would convert the whole table on each run.
void StoredLayer::gather_bytes(const Reader& reader) {
  Splice splice = before(reader);
  Value* indices = reader.node->input(1);
  Value* rows = splice.add({"Gather", {oriented(splice, codes_, 0), indices}}, "codes");
  rows = splice.add({"Cast", {rows}, {{"to", Float32}}}, "rows");
  if (codes_->element() == Uint8) rows = splice.add({"Sub", {rows, splice.number(kUnsignedZero, "zero")}}, "centred");
  Value* scales = splice.add({"Gather", {scales_, indices}}, "scales");
  scales = splice.add({"Unsqueeze", {scales, splice.list({-1}, "last_axis")}}, "row_scales");
  const Operation scaling{"Mul", {rows, scales}};
  splice.change(*reader.node, layer_.type == Float32
                                  ? scaling
                                  : Operation{"Cast", {splice.add(scaling, "scaled")}, {{"to", layer_.type}}});
}

void StoredLayer::become_product(Splice& splice, const Reader& reader, const Operation& product) {
  Value* bias = reader.node->input(2);
  splice.change(*reader.node, bias == nullptr ? product : Operation{"Add", {splice.add(product, "product"), bias}});
}

// This is the spelling that runtimes fuse into one kernel.
void StoredLayer::multiply_dynamically(const Reader& reader, const DynamicInput& input) {
  Splice splice = before(reader);
  Value* zero = splice.constant(zero_codes(Uint8, {}), "zero");
  Value* sums =
      splice.add({"MatMulInteger", {input.codes, oriented(splice, codes_, 1), input.zero_point, zero}}, "sums");
  sums = splice.add({"Cast", {sums}, {{"to", Float32}}}, "float_sums");
  Operation product{"Mul", {sums, splice.add({"Mul", {input.scale, scales_}}, "scales")}};
  if (input.row_peaks != nullptr) product.inputs = {splice.add(product, "levelled"), input.row_peaks};
  become_product(splice, reader, product);
}

void StoredLayer::multiply_statically(const Reader& reader, Value& rounded_input, float input_scale,
                                      const Tensor& bias) {
  edit_.relink(*reader.node, 0, &rounded_input);
  give_floats(reader);
  if (bias.is_none()) return;
  const Tensor whole = Tensor::uninitialized(Int32, bias.shape());
  const Tensor units = Tensor::uninitialized(Float32, bias.shape());
  for (size_t channel = 0; channel < bias.count(); ++channel) {
    const float unit = input_scale * scales_->initializer.as<float>()[channel];
    const float count = std::nearbyint(bias.as<float>()[channel] / unit);
    if (!(std::abs(count) < 0x1p31F) || !std::isfinite(unit)) return;
    units.as<float>()[channel] = unit;
    whole.as<int32_t>()[channel] = static_cast<int32_t>(count);
  }
  Splice splice(edit_, *reader.scope, reader.node, reader.scope->original(*reader.node->input(2)).name());
  const Values inputs{splice.constant(whole, "quantized"), splice.constant(units, "scale")};
  edit_.relink(*reader.node, 2, splice.add({"DequantizeLinear", inputs, {{"axis", 0}}}, "dequantized"));
}

void StoredLayer::multiply_nibbles(const Reader& reader) {
  Splice splice = before(reader);
  become_product(splice, reader,
                 {"MatMulNBits",
                  {reader.node->input(0), codes_, scales_, zero_points_},
                  {{"K", layer_.depth()}, {"N", layer_.channels()}, {"bits", 4}, {"block_size", block_size()}},
                  kMicrosoftDomain});
}

// The table is MatMulNBits' own, so a tied one is stored once. Its rows are padded to whole blocks.
void StoredLayer::gather_nibbles(const Reader& reader) {
  Splice splice = before(reader);
  const Ints& shape = codes_->initializer.shape();
  Value* table = splice.add({"Reshape", {codes_, splice.list({shape[0], shape[1] * shape[2]}, "shape")}}, "table");
  const Operation gather{"GatherBlockQuantized",
                         {table, reader.node->input(1), scales_, zero_points_},
                         {{"bits", 4}, {"block_size", block_size()}, {"gather_axis", 0}, {"quantize_axis", 1}},
                         kMicrosoftDomain};
  const auto depth = static_cast<int64_t>(layer_.depth());
  if (depth % block_size() == 0) return splice.change(*reader.node, gather);
  splice.change(*reader.node, {"Slice",
                               {splice.add(gather, "padded"), splice.list({0}, "start"), splice.list({depth}, "end"),
                                splice.list({-1}, "last_axis")}});
}

}  // namespace tenrec
