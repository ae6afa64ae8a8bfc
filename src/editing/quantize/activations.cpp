#include "editing/quantize/activations.h"

#include <algorithm>
#include <cmath>

namespace tenrec {
namespace {

bool is_standard(const Node* node, std::string_view op) {
  return node != nullptr && node->domain.empty() && node->is(op);
}

}  // namespace

float scale_for(const Observation& observation) {
  const float scale = observation.highest / 255 - observation.lowest / 255;
  return std::isnormal(scale) ? scale : 1;
}

Value* Activations::add_row_peaks(Splice& splice, Value& input) {
  // A row of zeros is divided by this.
  constexpr float kLeastPeak = 1e-30F;
  constexpr int64_t kAxesAsInput = 18;
  Operation reduction{"ReduceMax", {splice.add({"Abs", {&input}}, "magnitudes")}};
  if (edit_.document.opset({}) < kAxesAsInput) {
    reduction.attributes.set({"axes", Ints{-1}});
  } else {
    reduction.inputs.push_back(splice.list({-1}, "last_axis"));
  }
  return splice.add({"Max", {splice.add(reduction, "largest"), splice.number(kLeastPeak, "least")}}, "peaks");
}

// DynamicQuantizeLinear has one range for all tokens, of which a few have numbers a hundred times as large as the rest.
// So each row is first divided by its own largest.
const DynamicInput& Activations::quantized_dynamically(const Reader& reader) {
  Value& input = *reader.node->input(0);
  DynamicInput& quantized = dynamic_[&input];
  if (quantized.codes != nullptr) return quantized;
  Splice splice = Splice::after(edit_, *reader.scope, input);
  const bool is_one_row = input.has_rank() && input.rank() > 0 && product(input.dims().slice(0, input.rank() - 1)) == 1;
  Value* const peaks = is_one_row ? nullptr : add_row_peaks(splice, input);
  Value* const rows = is_one_row ? &input : splice.add({"Div", {&input, peaks}}, "levelled");
  const Values outputs = splice.add_all({"DynamicQuantizeLinear", {rows}}, {"quantized", "scale", "zero_point"});
  return quantized = {outputs[0], outputs[1], outputs[2], peaks};
}

Value& Activations::add_pair(Scope& scope, Value& input, Value& scale, Value& zero_point) {
  Splice splice = Splice::after(edit_, scope, input);
  Value* codes = splice.add({"QuantizeLinear", {&input, &scale, &zero_point}}, "quantized");
  return *splice.add({"DequantizeLinear", {codes, &scale, &zero_point}}, "dequantized");
}

Value& Activations::rounded(Scope& scope, Value& input, const Observation& observation) {
  if (const auto found = rounded_.find(&input); found != rounded_.end()) return *found->second;
  const float step = scale_for(observation);
  const Tensor zero = Tensor::uninitialized(ElementType::Uint8, {});
  *zero.as<uint8_t>() = static_cast<uint8_t>(std::clamp(std::nearbyint(-observation.lowest / step), 0.0F, 255.0F));
  Splice splice = Splice::after(edit_, scope, input);
  Value& scale = *splice.number(step, "scale");
  Value& zero_point = *splice.constant(zero, "zero_point");
  return *(rounded_[&input] = &add_pair(scope, input, scale, zero_point));
}

void Activations::round_residuals() {
  for (Scope* scope : all_scopes(edit_.document)) {
    for (Node& node : scope->graph.nodes()) {
      const Node* dequantize = is_standard(&node, "Conv") ? produced_by(node.input(0), "DequantizeLinear") : nullptr;
      const Node* quantize = dequantize == nullptr ? nullptr : produced_by(dequantize->input(0), "QuantizeLinear");
      if (quantize == nullptr || !rounded_.contains(quantize->input(0))) continue;
      Value& input = *quantize->input(0);
      SmallVector<const Use*> residuals;
      for (const Use& use : input.uses()) {
        if (is_standard(use.node, "Add")) residuals.push_back(&use);
      }
      for (const Use* use : residuals) edit_.relink(*use->node, use->slot, node.input(0));
      // Rounding before a MaxPool as well changes nothing, and lets that pick among bytes.
      Node* pool = input.producer();
      if (!is_standard(pool, "MaxPool") || pool->outputs().size() != 1 || input.uses().size() != 1 ||
          pool->input(0) == nullptr || produced_by(pool->input(0), "DequantizeLinear") != nullptr)
        continue;
      edit_.relink(*pool, 0, &add_pair(*scope, *pool->input(0), *quantize->input(1), *quantize->input(2)));
    }
  }
}

}  // namespace tenrec
