#pragma once

#include <unordered_map>
#include <vector>

#include "editing/quantize/layers.h"
#include "editing/quantize/quantizer.h"
#include "editing/quantize/splicing.h"

namespace tenrec {

// The scale with which uint8 covers the range.
float scale_for(const Observation& observation);

// The outputs of a DynamicQuantizeLinear, and what each row of its input was divided by, or null.
struct DynamicInput {
  Value* codes = nullptr;
  Value* scale = nullptr;
  Value* zero_point = nullptr;
  Value* row_peaks = nullptr;
};

// Quantises the inputs of products, each once however many read it. Nothing else is rounded, but for what would
// otherwise keep a network of convolutions from passing bytes from one to the next.
class Activations {
 public:
  Activations(Transaction& edit, const FixedValues& fixed) : edit_(edit), fixed_(fixed) {}

  const DynamicInput& quantized_dynamically(const Reader& reader);
  // The output of a QuantizeLinear and a DequantizeLinear.
  Value& rounded(Scope& scope, Value& input, const Observation& observation);
  // Call it once all products have their inputs. No node may be added afterwards.
  void finish();

 private:
  struct Pair {
    Scope* scope;
    Node* quantize;
    Value* output;
  };

  Value* add_row_peaks(Splice& splice, Value& input);
  Value& add_pair(Scope& scope, Value& input, Value& scale, Value& zero_point);
  void round_for_neighbours(Pair pair);
  bool does_work_of(const Pair& pair, const Node& clip) const;

  Transaction& edit_;
  const FixedValues& fixed_;
  std::vector<Pair> pairs_;
  std::unordered_map<const Value*, DynamicInput> dynamic_;
  std::unordered_map<const Value*, Value*> rounded_;
};

}  // namespace tenrec
