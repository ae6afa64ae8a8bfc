#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

// clang-format off
constexpr ImporterFamily kFamilies[] = {
    arithmetic_importers,
    attention_importers,
    cast_importers,
    control_flow_importers,
    crop_and_resize_importers,
    decoding_importers,
    expert_importers,
    feature_importers,
    group_query_attention_importers,
    indexing_importers,
    legacy_importers,
    linear_algebra_importers,
    linear_attention_importers,
    linear_model_importers,
    loop_importers,
    loss_importers,
    low_bit_importers,
    masked_pool_importers,
    microsoft_attention_importers,
    movement_importers,
    normalization_importers,
    pooling_importers,
    positional_importers,
    product_importers,
    quantization_importers,
    quantized_layer_importers,
    random_importers,
    recurrent_importers,
    reduction_importers,
    resize_importers,
    sampling_importers,
    sequence_importers,
    shape_importers,
    signal_importers,
    softmax_importers,
    sorting_importers,
    stepwise_lstm_importers,
    string_importers,
    transformer_importers,
    tree_importers,
    unary_importers,
    word_embedding_importers,
};
// clang-format on

}  // namespace

std::span<const ImporterFamily> importer_families() { return kFamilies; }

const Importer* find_importer(std::string_view domain, std::string_view name, int64_t version) {
  const Importer* best = nullptr;
  for (const auto family : kFamilies) {
    for (const Importer& row : family()) {
      if (row.name != name || row.domain != domain || row.since > version) continue;
      if (best == nullptr || row.since > best->since) best = &row;
    }
  }
  return best != nullptr && best->import != nullptr ? best : nullptr;
}

}  // namespace tenrec
