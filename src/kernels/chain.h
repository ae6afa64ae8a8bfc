#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/binary.h"
#include "kernels/broadcast.h"
#include "kernels/unary.h"

namespace tenrec::kernels {

constexpr size_t kMaxChainSteps = 24;

// Operands are numbered: first the chain's inputs, then the results of its steps. A unary step has `a` as `b` too.
struct ChainStep {
  bool is_binary = false;
  BinaryOp binary = BinaryOp::Add;
  Unary unary;
  uint8_t a = 0;
  uint8_t b = 0;
};

// A short program over broadcast float inputs, whose last step gives the output. It runs a block at a time, so
// intermediate results never leave the first-level cache.
class Chain {
 public:
  // Each input and each step but the last must be read by a later step.
  Chain(std::span<const ChainStep> steps, std::span<const int64_t> shape, std::span<const Broadcast::Input> inputs);

  size_t scratch_bytes() const { return broadcast_.scratch_bytes(); }
  // The output may be an input of its size.
  void run(const std::byte* const* inputs, float* output, std::byte* scratch) const;

 private:
  struct Instruction {
    ChainStep step;
    uint8_t buffer;
  };

  Broadcast::Work assign_buffers(std::span<const ChainStep> steps);
  void run_block(const Broadcast::Block& block, float* output) const;

  size_t input_count_;
  SmallVector<Instruction, 2> program_;
  Broadcast broadcast_;
};

}  // namespace tenrec::kernels
