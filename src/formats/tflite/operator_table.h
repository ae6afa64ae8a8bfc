#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenrec::tflite {

class Operation;

// The code of every custom operator, which goes by its name.
constexpr int32_t kCustom = 32;

// One of TFLite's operators, in all its versions: those only add types and options.
struct Translator {
  // It treats the two parts of a complex tensor alike and apart, so it runs once for each.
  static constexpr bool kByParts = true;

  int32_t code;
  const char* name;
  void (*translate)(Operation&);
  const char* onnx = nullptr;  // For a function that serves several operators.
  bool is_by_parts = false;
};

// Null if there is none.
const Translator* find_translator(int32_t code, std::string_view custom_name);
// The name of a built-in operator that has no translator.
std::string untranslated_name(int32_t code);
// For the docs.
std::vector<const Translator*> all_translators();

std::span<const Translator> control_flow_translators();
std::span<const Translator> convolution_translators();
std::span<const Translator> detection_translators();
std::span<const Translator> elementwise_translators();
std::span<const Translator> generator_translators();
std::span<const Translator> indexing_translators();
std::span<const Translator> mediapipe_translators();
std::span<const Translator> movement_translators();
std::span<const Translator> product_translators();
std::span<const Translator> recurrent_translators();
std::span<const Translator> reduction_translators();
std::span<const Translator> resource_translators();
std::span<const Translator> shape_translators();
std::span<const Translator> signal_translators();
std::span<const Translator> slicing_translators();
std::span<const Translator> stablehlo_translators();

}  // namespace tenrec::tflite
