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
  pairs_.push_back(
      {&scope, codes->producer(), splice.add({"DequantizeLinear", {codes, &scale, &zero_point}}, "dequantized")});
  return *pairs_.back().output;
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

// A residual Add of a convolution's input reads that rounded too. Rounding before a MaxPool as well changes nothing,
// and lets it pick among bytes.
void Activations::round_for_neighbours(Pair pair) {
  bool feeds_convolution = false;
  for (const Use& use : pair.output->uses()) feeds_convolution = feeds_convolution || is_standard(use.node, "Conv");
  if (!feeds_convolution) return;
  Value& input = *pair.quantize->input(0);
  SmallVector<const Use*> residuals;
  for (const Use& use : input.uses()) {
    if (is_standard(use.node, "Add")) residuals.push_back(&use);
  }
  for (const Use* use : residuals) edit_.relink(*use->node, use->slot, pair.output);
  Node* pool = input.producer();
  if (!is_standard(pool, "MaxPool") || pool->outputs().size() != 1 || input.uses().size() != 1 ||
      pool->input(0) == nullptr)
    return;
  edit_.relink(*pool, 0, &add_pair(*pair.scope, *pool->input(0), *pair.quantize->input(1), *pair.quantize->input(2)));
}

// Whether all that the Clip would change saturates anyway.
bool Activations::does_work_of(const Pair& pair, const Node& clip) const {
  const auto code_of = [&](size_t slot, float absent) {
    if (clip.input(slot) == nullptr) return absent;
    const Tensor bound = fixed_.elements(*pair.scope, *clip.input(slot));
    if (bound.type() != ElementType::Float32 || bound.count() != 1) return NAN;
    return std::nearbyint(*bound.loaded().as<float>() / *pair.quantize->input(1)->data().as<float>()) +
           static_cast<float>(*pair.quantize->input(2)->data().as<uint8_t>());
  };
  return clip.input(0) != nullptr && code_of(1, 0) <= 0 && code_of(2, 255) >= 255;
}

// ONNX Runtime refuses a model in which it finds such a Clip needless, and then fails to remove it.
void Activations::finish() {
  for (size_t index = 0, count = pairs_.size(); index < count; ++index) round_for_neighbours(pairs_[index]);
  for (const Pair& pair : pairs_) {
    Value& input = *pair.quantize->input(0);
    const Node* clip = input.producer();
    if (!is_standard(clip, "Clip") || input.uses().size() != 1 || !does_work_of(pair, *clip)) continue;
    edit_.relink(*pair.quantize, 0, clip->input(0));
    remove_if_unread(edit_, *pair.scope, input);
  }
}

}  // namespace tenrec
