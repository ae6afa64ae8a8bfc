#include "formats/annotations.h"

#include <cmath>
#include <cstdio>

#include "base/error.h"
#include "onnx/own_state.h"

namespace tenrec {

void annotate_state(Metadata& metadata, std::string_view input, std::string_view output) {
  metadata.properties.emplace_back(text("{}{}", kOwnStatePrefix, output), input);
}

void annotate_quantization(Metadata& metadata, std::string_view name, std::span<const float> scales,
                           std::span<const int64_t> zero_points, int64_t axis) {
  std::string listed;
  for (const float scale : scales) {
    require(std::isfinite(scale), "\"{}\" has a scale that is not finite", name);
    // Nine digits give a float32 back exactly.
    char digits[32];
    (void)std::snprintf(digits, sizeof digits, listed.empty() ? "%.9g" : ", %.9g", scale);
    listed += digits;
  }
  metadata.properties.emplace_back(text("tenrec.quantization:{}", name),
                                   text(R"({"scale": [{}], "zeroPoint": {}, "axis": {}})", listed, zero_points, axis));
}

}  // namespace tenrec
