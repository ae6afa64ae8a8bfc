#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/elementwise/binary.h"
#include "kernels/elementwise/broadcast.h"
#include "kernels/elementwise/chain_step.h"

namespace tenrec::kernels {

// A short program over broadcast floats, bools and bytes, whose last step gives the output. It runs a block at a time,
// so intermediate results never leave the first-level cache.
class Chain {
 public:
  // Each input and each step but the last must be read by a later step.
  Chain(std::span<const ChainStep> steps, std::span<const int64_t> shape, std::span<const Broadcast::Input> inputs);

  size_t scratch_bytes() const { return broadcast_.scratch_bytes(); }
  // The output may be an input of its size. Its rows along the last axis are `row_stride` apart, or dense if that is 0.
  void run(const std::byte* const* inputs, void* output, std::byte* scratch, size_t row_stride = 0) const;

 private:
  struct Instruction {
    ChainStep step;
    uint8_t buffer;
  };

  Broadcast::Work assign_buffers(std::span<const ChainStep> steps);
  void run_block(const Broadcast::Block& block, std::byte* output, size_t row_stride) const;

  size_t input_count_;
  size_t row_length_;
  // The bytes in an element of the last step's first operand, and of its result.
  size_t operand_size_;
  size_t result_size_;
  SmallVector<Instruction, 2> program_;
  Broadcast broadcast_;
};

// y[i] = table[x[i]], for a chain that is a function of one byte. `y` may be `x`.
void look_up_bytes(const uint8_t* table, const uint8_t* x, uint8_t* y, size_t count);

}  // namespace tenrec::kernels
