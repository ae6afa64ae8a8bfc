#pragma once

#include <span>

#include "passes/rewrite.h"

// The rule sets, one to a file. pipeline.cpp says when each runs.
namespace tenrec {

// Nodes that do nothing go, and what can be spelled in several ways gets one spelling.
std::span<const Rule> simplification_rules();
// SiLU, HardSwish, GELU, LayerNorm and RMSNorm, as exporters spell them out.
std::span<const Rule> function_rules();
std::span<const Rule> attention_rules();
// Into Attention: the transposes, scales, repeated heads and cropped masks around it.
std::span<const Rule> attention_operand_rules();
// Into Conv, ConvTranspose and MatMul: what comes before and after them.
std::span<const Rule> product_rules();

}  // namespace tenrec
