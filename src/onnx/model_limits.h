#pragma once

#include <cstdint>

#include "base/error.h"

// How much of each thing a model may have. docs/limits.md lists them all.
namespace tenrec {

constexpr uint64_t kMostFileBytes = uint64_t{1} << 31;  // Protobuf's own limit. External data doesn't count.
constexpr uint64_t kMostNodes = 2'000'000;

// These are searched one by one.
constexpr uint64_t kMostAttributes = 1000;
constexpr uint64_t kMostOpsets = 10'000;
constexpr uint64_t kMostExternalFiles = 10'000;

inline void check_count(uint64_t count, uint64_t most, const char* things) {
  if (count > most) fail(ErrorCode::Limit, "there are more than {} {}", most, things);
}

}  // namespace tenrec
