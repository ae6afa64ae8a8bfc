#include "onnx/write/ir_version.h"

#include <span>

namespace tenrec {
namespace {

// `firsts` has the first number that came with each version from 4 on, or else with a later one.
int64_t version_with(int64_t number, std::span<const uint8_t> firsts) {
  int64_t version = 3;
  for (const uint8_t first : firsts) version += number >= first ? 1 : 0;
  return version;
}

}  // namespace

int64_t ir_version_for(const Opset& opset) {
  static constexpr uint8_t kStandard[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
  static constexpr uint8_t kClassical[] = {2, 2, 2, 3, 3, 4, 5};
  if (opset.domain.empty()) return version_with(opset.version, kStandard);
  return version_with(opset.domain == "ai.onnx.ml" ? opset.version : 0, kClassical);
}

int64_t ir_version_for(ElementType type) {
  static constexpr uint8_t kTypes[] = {16, 17, 17, 17, 17, 17, 21, 23, 24, 25};
  return version_with(static_cast<int64_t>(type), kTypes);
}

}  // namespace tenrec
