#pragma once

#include <span>

#include "passes/rewrite.h"

// The rule sets, one to a file. pipeline.cpp says when each runs.
namespace tenrec {

// Nodes that do nothing go, and what can be spelled in several ways gets one spelling.
std::span<const Rule> simplification_rules();
// Data is moved as integers where it comes from Dequantize or goes to Quantize.
std::span<const Rule> quantization_movement_rules();
// The same for Split, which no rule can replace, since it has several outputs.
void split_integers(Graph& graph, const Folding& folding);
// Shuffles of channels become gathers, and so do slices and splits of those.
std::span<const Rule> channel_shuffle_rules();
void split_gathers(Graph& graph, const Folding& folding);
// Conv and MatMul of dequantised operands become integer products.
std::span<const Rule> integer_product_rules();
// MatMul of floats and quantised weights becomes MatMulNBits.
std::span<const Rule> quantized_weight_rules();
// The weights that no rule has kept as integers become floats, once, unless a back end has been given them.
void unpack_weights(Graph& graph, const Folding& folding);
// SiLU, HardSwish, GELU, LayerNorm and RMSNorm, as exporters spell them out.
std::span<const Rule> function_rules();
std::span<const Rule> attention_rules();
// Into Attention: the transposes, scales, repeated heads and cropped masks around it.
std::span<const Rule> attention_operand_rules();
// Into Conv, ConvTranspose and MatMul: what comes before and after them.
std::span<const Rule> product_rules();
// Into integer products: the changes of scale that follow them.
std::span<const Rule> integer_epilogue_rules();

}  // namespace tenrec
