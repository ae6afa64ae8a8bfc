#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

enum class Distribution : uint8_t { Uniform, Normal };

// Numbers are made in blocks, each a function of the seed and of its own position alone.
constexpr size_t kRandomBlock = 8;

// Writes `count` numbers of the seed's stream, from block `first_block` on: multiples of 2^-24 in [0, 1), or standard
// normal ones.
void fill_random(Distribution distribution, uint64_t seed, uint64_t first_block, float* y, size_t count);

}  // namespace tenrec::kernels
