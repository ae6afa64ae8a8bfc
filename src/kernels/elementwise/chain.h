#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/elementwise/binary.h"
#include "kernels/elementwise/broadcast.h"
#include "kernels/elementwise/chain_step.h"

namespace tenrec::kernels {

// A short program over broadcast floats and bytes, whose last step gives the output. It runs a block at a time, so
// intermediate results never leave the first-level cache.
class Chain {
 public:
  // Each input and each step but the last must be read by a later step.
  Chain(std::span<const ChainStep> steps, std::span<const int64_t> shape, std::span<const Broadcast::Input> inputs);

  size_t scratch_bytes() const { return broadcast_.scratch_bytes(); }
  // The output may be an input of its size.
  void run(const std::byte* const* inputs, void* output, std::byte* scratch) const;

 private:
  struct Instruction {
    ChainStep step;
    uint8_t buffer;
  };

  Broadcast::Work assign_buffers(std::span<const ChainStep> steps);
  void run_block(const Broadcast::Block& block, std::byte* output) const;

  size_t input_count_;
  SmallVector<Instruction, 2> program_;
  Broadcast broadcast_;
};

// y[i] = table[x[i]], for a chain that is a function of one byte. `y` may be `x`.
void look_up_bytes(const uint8_t* table, const uint8_t* x, uint8_t* y, size_t count);

}  // namespace tenrec::kernels
