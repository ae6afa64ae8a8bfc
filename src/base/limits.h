#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec {

constexpr size_t kMaxRank = 16;
constexpr size_t kMaxNesting = 64;  // Of subgraphs, functions and container types.

// Just under the 4 GiB that WebAssembly can address, so that padding a size never wraps. Native builds share it.
constexpr uint64_t kMaxAllocationBytes = 0xFFF00000;

}  // namespace tenrec
