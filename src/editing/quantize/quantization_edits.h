#pragma once

#include "editing/transaction.h"

// A value's quantisation, as the QuantizeLinear and DequantizeLinear nodes around it have it.
namespace tenrec {

struct QuantizationRecipe {
  ElementType type;
  Tensor scale;       // These two are float32, and of the shape that the nodes take.
  Tensor zero_point;  // Its numbers are in the range of `type`.
  Attributes layout;  // `axis` and `block_size`, where they apply.
};

// The node that makes the value, reads it as integers, or leads it into a pair. Null if there is none.
Node* quantizer_of(const Value& value);

// Gives the nodes other parameters, or inserts a pair. A constant is itself quantised, anew if it was before.
void set_quantization(Transaction& edit, Scope& scope, Value& value, const QuantizationRecipe& recipe);
// The nodes go, and their outputs with them. A constant holds real numbers again.
void remove_quantization(Transaction& edit, Scope& scope, Value& value);

}  // namespace tenrec
