#pragma once

#include "editing/quantize/layers.h"
#include "editing/quantize/quantizer.h"

namespace tenrec {

struct Choice {
  Precision precision;
  std::string_view reason{};
};

// The precision that is asked for each layer, or else the nearest that it can have.
std::vector<Choice> choose_precisions(const std::vector<Layer>& layers, const QuantizeOptions& options);

// Whether the reader gets integer activations, in a layer of that precision.
bool multiplies_integers(const Layer& layer, const Reader& reader, Precision precision, const QuantizeOptions& options);

// The lowest that has the nodes which the precision needs.
int64_t opset_for(Precision precision);
uint64_t bytes_with(const Layer& layer, Precision precision, size_t block_size);

}  // namespace tenrec
