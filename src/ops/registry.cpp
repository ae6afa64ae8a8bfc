#include "ops/registry.h"

namespace tenrec {
namespace {

// clang-format off
constexpr std::span<const OpDef> (*kFamilies[])() = {
    attention_ops,
    bounds_ops,
    cache_ops,
    cast_ops,
    chain_ops,
    concat_ops,
    control_flow_ops,
    convolution_ops,
    cumulative_ops,
    decoding_ops,
    determinant_ops,
    dictionary_ops,
    elementwise_ops,
    expert_matmul_ops,
    fourier_ops,
    grid_sample_ops,
    indexing_ops,
    integer_product_ops,
    inverse_ops,
    linear_attention_ops,
    loop_ops,
    low_bit_gather_ops,
    low_bit_matmul_ops,
    matmul_ops,
    movement_ops,
    murmur_hash_ops,
    non_max_suppression_ops,
    non_zero_ops,
    normalization_ops,
    pad_ops,
    pooling_ops,
    predictor_ops,
    quantization_ops,
    random_ops,
    range_ops,
    recurrent_ops,
    reduction_ops,
    region_pooling_ops,
    reshape_ops,
    resize_ops,
    rotary_ops,
    sequence_ops,
    shape_check_ops,
    shape_ops,
    string_ops,
    top_k_ops,
    transfer_ops,
    unique_ops,
};
// clang-format on

}  // namespace

const OpDef& core_op(std::string_view name) {
  for (const auto family : kFamilies) {
    for (const OpDef& definition : family()) {
      if (definition.name == name) return definition;
    }
  }
  fail(ErrorCode::Unsupported, "there is no core operator {}", name);
}

}  // namespace tenrec
