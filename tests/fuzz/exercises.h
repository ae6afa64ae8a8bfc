#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/model/model.h"

// What is done with a fuzzed file. An `Error` is a fine outcome, so these return, or else end the process.
namespace tenrec::fuzz {

// The bits of a file's `model_version` say how to load it, so that the options are mutated and kept along with it.
enum Option : uint8_t {
  kUnoptimized = 1,
  kConstantDefaults = 2,  // Otherwise an input that has an initializer is overridable.
  kWithState = 4,         // The last outputs feed the last inputs.
  kAllOptions = 7,
};

LoadOptions options_for(const OnnxModel& source);
// Equal for outputs of the same types, shapes and bits.
std::string spelled_outputs(Model& model);

// Loads the model, and runs it on inputs of several sizes. False if it doesn't load.
bool load_and_run(std::string_view file);

// Opens the model as the Graph API does, and saves it as it is, optimised, and with the newest opset.
void read_and_rewrite(std::string_view file);

// The ONNX that a TFLite or .ort file is read as, unless it is refused or is large.
std::optional<std::string> converted(std::string_view file);

}  // namespace tenrec::fuzz
