#include "formats/tflite/operator_table.h"

#include "base/text.h"
#include "base/words.h"

namespace tenrec::tflite {
namespace {

constexpr std::span<const Translator> (*kFamilies[])() = {
    control_flow_translators, convolution_translators, detection_translators, elementwise_translators,
    generator_translators,    indexing_translators,    mediapipe_translators, movement_translators,
    product_translators,      recurrent_translators,   reduction_translators, resource_translators,
    shape_translators,        signal_translators,      slicing_translators,   stablehlo_translators,
};

// Codes, each with its name. LiteRT has no kernel for most, and no converter writes the oldest.
constexpr std::string_view kUntranslated =
    "10 HASHTABLE_LOOKUP 15 LSH_PROJECTION 29 CONCAT_EMBEDDINGS 30 SKIP_GRAM 31 CALL 33 EMBEDDING_LOOKUP_SPARSE "
    "51 DELEGATE 162 STABLEHLO_LOGISTIC 164 STABLEHLO_DIVIDE 167 STABLEHLO_RESHAPE 168 STABLEHLO_CLAMP "
    "169 STABLEHLO_CONCATENATE 170 STABLEHLO_BROADCAST_IN_DIM 171 STABLEHLO_CONVOLUTION 172 STABLEHLO_SLICE "
    "173 STABLEHLO_CUSTOM_CALL 174 STABLEHLO_REDUCE 175 STABLEHLO_ABS 177 STABLEHLO_COSINE 178 STABLEHLO_EXPONENTIAL "
    "179 STABLEHLO_FLOOR 180 STABLEHLO_LOG 182 STABLEHLO_NEGATE 183 STABLEHLO_OR 184 STABLEHLO_POWER "
    "185 STABLEHLO_REMAINDER 186 STABLEHLO_RSQRT 187 STABLEHLO_SELECT 188 STABLEHLO_SUBTRACT 189 STABLEHLO_TANH "
    "191 STABLEHLO_COMPARE 192 STABLEHLO_CONVERT 193 STABLEHLO_DYNAMIC_SLICE 194 STABLEHLO_DYNAMIC_UPDATE_SLICE "
    "196 STABLEHLO_IOTA 197 STABLEHLO_DOT_GENERAL 199 STABLEHLO_SORT 200 STABLEHLO_WHILE 202 STABLEHLO_TRANSPOSE "
    "204 STABLEHLO_RNG_BIT_GENERATOR 208 STABLEHLO_CBRT";

}  // namespace

const Translator* find_translator(int32_t code, std::string_view custom_name) {
  for (const auto family : kFamilies) {
    for (const Translator& translator : family()) {
      if (translator.code == code && (code != kCustom || translator.name == custom_name)) return &translator;
    }
  }
  return nullptr;
}

std::string untranslated_name(int32_t code) {
  const std::string number = text("{}", code);
  for (std::string_view words = kUntranslated; !words.empty();) {
    if (take_word(words) == number) return std::string(take_word(words));
  }
  return "BUILTIN_" + number;
}

std::vector<const Translator*> all_translators() {
  std::vector<const Translator*> all;
  for (const auto family : kFamilies) {
    for (const Translator& translator : family()) all.push_back(&translator);
  }
  return all;
}

}  // namespace tenrec::tflite
