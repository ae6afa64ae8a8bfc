#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnx/import/import_context.h"

namespace tenrec {

// The newest opset of ONNX's own domain that the importers were written against. Later ones get the same rows.
constexpr int64_t kNewestOpset = 27;

constexpr std::string_view kMicrosoftDomain = "com.microsoft";
constexpr std::string_view kMlDomain = "ai.onnx.ml";

// Serves an operator from version `since` up to the next row of that name. A row without a function ends it.
struct Importer {
  std::string_view name;
  int16_t since;
  void (*import)(ImportContext&);
  std::string_view domain{};
};

// Each file of importers/ defines its rows, and importer_table.cpp lists them all.
std::span<const Importer> arithmetic_importers();
std::span<const Importer> attention_importers();
std::span<const Importer> cast_importers();
std::span<const Importer> control_flow_importers();
std::span<const Importer> crop_and_resize_importers();
std::span<const Importer> decoding_importers();
std::span<const Importer> expert_importers();
std::span<const Importer> feature_importers();
std::span<const Importer> group_query_attention_importers();
std::span<const Importer> indexing_importers();
std::span<const Importer> legacy_importers();
std::span<const Importer> linear_algebra_importers();
std::span<const Importer> linear_attention_importers();
std::span<const Importer> linear_model_importers();
std::span<const Importer> loop_importers();
std::span<const Importer> loss_importers();
std::span<const Importer> low_bit_importers();
std::span<const Importer> masked_pool_importers();
std::span<const Importer> microsoft_attention_importers();
std::span<const Importer> movement_importers();
std::span<const Importer> normalization_importers();
std::span<const Importer> pooling_importers();
std::span<const Importer> positional_importers();
std::span<const Importer> product_importers();
std::span<const Importer> quantization_importers();
std::span<const Importer> quantized_layer_importers();
std::span<const Importer> random_importers();
std::span<const Importer> recurrent_importers();
std::span<const Importer> reduction_importers();
std::span<const Importer> resize_importers();
std::span<const Importer> sampling_importers();
std::span<const Importer> sequence_importers();
std::span<const Importer> shape_importers();
std::span<const Importer> signal_importers();
std::span<const Importer> softmax_importers();
std::span<const Importer> sorting_importers();
std::span<const Importer> stepwise_lstm_importers();
std::span<const Importer> string_importers();
std::span<const Importer> transformer_importers();
std::span<const Importer> tree_importers();
std::span<const Importer> unary_importers();
std::span<const Importer> word_embedding_importers();

using ImporterFamily = std::span<const Importer> (*)();
std::span<const ImporterFamily> importer_families();

// Null if there is none.
const Importer* find_importer(std::string_view domain, std::string_view name, int64_t version);

}  // namespace tenrec
