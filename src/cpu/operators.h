#pragma once

#include <span>
#include <string_view>

#include "graph/operator.h"

namespace tenrec {

// How the CPU runs a core operator. OpDef describes the fields.
struct CpuOp {
  std::string_view name;
  void (*pack)(PackContext&) = nullptr;
  size_t (*packed_bytes)(const Node&) = nullptr;
  Step (*prepare)(StepContext&) = nullptr;
};

// Each file of this folder defines its table, and operators.cpp lists them all.
std::span<const CpuOp> cpu_attention_ops();
std::span<const CpuOp> cpu_cache_ops();
std::span<const CpuOp> cpu_cast_ops();
std::span<const CpuOp> cpu_concat_ops();
std::span<const CpuOp> cpu_convolution_ops();
std::span<const CpuOp> cpu_elementwise_ops();
std::span<const CpuOp> cpu_grid_sample_ops();
std::span<const CpuOp> cpu_indexing_ops();
std::span<const CpuOp> cpu_integer_product_ops();
std::span<const CpuOp> cpu_linear_attention_ops();
std::span<const CpuOp> cpu_low_bit_gather_ops();
std::span<const CpuOp> cpu_low_bit_matmul_ops();
std::span<const CpuOp> cpu_matmul_ops();
std::span<const CpuOp> cpu_movement_ops();
std::span<const CpuOp> cpu_normalization_ops();
std::span<const CpuOp> cpu_pad_ops();
std::span<const CpuOp> cpu_pooling_ops();
std::span<const CpuOp> cpu_quantization_ops();
std::span<const CpuOp> cpu_recurrent_ops();
std::span<const CpuOp> cpu_reduction_ops();
std::span<const CpuOp> cpu_resize_ops();
std::span<const CpuOp> cpu_rotary_ops();
std::span<const CpuOp> cpu_top_k_ops();

// From those tables, or from the definition itself.
CpuOp cpu_op(const OpDef& definition);

}  // namespace tenrec
