#include "cpu/operators.h"

namespace tenrec {
namespace {

// clang-format off
constexpr std::span<const CpuOp> (*kFamilies[])() = {
    cpu_attention_ops,
    cpu_cache_ops,
    cpu_cast_ops,
    cpu_concat_ops,
    cpu_convolution_ops,
    cpu_elementwise_ops,
    cpu_grid_sample_ops,
    cpu_indexing_ops,
    cpu_integer_product_ops,
    cpu_linear_attention_ops,
    cpu_low_bit_gather_ops,
    cpu_low_bit_matmul_ops,
    cpu_matmul_ops,
    cpu_movement_ops,
    cpu_normalization_ops,
    cpu_pad_ops,
    cpu_pooling_ops,
    cpu_quantization_ops,
    cpu_recurrent_ops,
    cpu_reduction_ops,
    cpu_resize_ops,
    cpu_rotary_ops,
    cpu_top_k_ops,
};
// clang-format on

}  // namespace

CpuOp cpu_op(const OpDef& definition) {
  if (definition.prepare == nullptr && definition.evaluate == nullptr && !definition.has(OpDef::kView)) {
    for (const auto family : kFamilies) {
      for (const CpuOp& op : family()) {
        if (op.name == definition.name) return op;
      }
    }
  }
  return {definition.name, definition.pack, definition.packed_bytes, definition.prepare};
}

}  // namespace tenrec
