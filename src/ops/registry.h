#pragma once

#include <span>
#include <string_view>

#include "graph/operator.h"

namespace tenrec {

// Each family's file defines its table, and registry.cpp lists them all.
std::span<const OpDef> attention_ops();
std::span<const OpDef> bounds_ops();
std::span<const OpDef> cache_ops();
std::span<const OpDef> cast_ops();
std::span<const OpDef> chain_ops();
std::span<const OpDef> concat_ops();
std::span<const OpDef> control_flow_ops();
std::span<const OpDef> convolution_ops();
std::span<const OpDef> cumulative_ops();
std::span<const OpDef> decoding_ops();
std::span<const OpDef> determinant_ops();
std::span<const OpDef> dictionary_ops();
std::span<const OpDef> elementwise_ops();
std::span<const OpDef> expert_matmul_ops();
std::span<const OpDef> fourier_ops();
std::span<const OpDef> grid_sample_ops();
std::span<const OpDef> indexing_ops();
std::span<const OpDef> integer_product_ops();
std::span<const OpDef> inverse_ops();
std::span<const OpDef> linear_attention_ops();
std::span<const OpDef> loop_ops();
std::span<const OpDef> low_bit_gather_ops();
std::span<const OpDef> low_bit_matmul_ops();
std::span<const OpDef> matmul_ops();
std::span<const OpDef> movement_ops();
std::span<const OpDef> murmur_hash_ops();
std::span<const OpDef> non_max_suppression_ops();
std::span<const OpDef> non_zero_ops();
std::span<const OpDef> normalization_ops();
std::span<const OpDef> pad_ops();
std::span<const OpDef> pooling_ops();
std::span<const OpDef> predictor_ops();
std::span<const OpDef> quantization_ops();
std::span<const OpDef> random_ops();
std::span<const OpDef> range_ops();
std::span<const OpDef> recurrent_ops();
std::span<const OpDef> reduction_ops();
std::span<const OpDef> region_pooling_ops();
std::span<const OpDef> reshape_ops();
std::span<const OpDef> resize_ops();
std::span<const OpDef> rotary_ops();
std::span<const OpDef> sequence_ops();
std::span<const OpDef> shape_check_ops();
std::span<const OpDef> shape_ops();
std::span<const OpDef> string_ops();
std::span<const OpDef> top_k_ops();
std::span<const OpDef> transfer_ops();
std::span<const OpDef> unique_ops();

// Throws `unsupported` if there is none.
const OpDef& core_op(std::string_view name);

}  // namespace tenrec
