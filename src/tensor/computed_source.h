#pragma once

#include <cstdint>

namespace tenrec {

// The size of a ByteSource that is no file, but computes one deferred tensor: whole, and as it is stored in memory.
constexpr uint64_t kComputedSourceSize = UINT64_MAX;

}  // namespace tenrec
