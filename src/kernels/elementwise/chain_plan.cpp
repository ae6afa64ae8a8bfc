#include <algorithm>
#include <array>

#include "kernels/elementwise/chain.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kMaxOperands = kMaxBroadcastInputs + kMaxChainSteps;

size_t cycles_per_vector(const ChainStep& step) {
  if (step.kind == ChainStep::Kind::Binary) return step.binary == BinaryOp::Pow ? 8 : 2;
  return step.unary.op <= UnaryOp::HardSwish ? 2 : 8;
}

}  // namespace

Chain::Chain(std::span<const ChainStep> steps, std::span<const int64_t> shape, std::span<const Broadcast::Input> inputs)
    : input_count_(inputs.size()),
      row_length_(shape.empty() ? 1 : shape.back()),
      operand_size_(element_size(steps.back().from)),
      result_size_(element_size(steps.back().to)),
      broadcast_(shape, inputs, assign_buffers(steps)) {}

// A step takes the lowest buffer whose value no later step reads, which may be that of its own operand, unless
// their elements differ in size.
Broadcast::Work Chain::assign_buffers(std::span<const ChainStep> steps) {
  std::array<uint8_t, kMaxOperands> last_reader{};
  for (size_t index = 0; index < steps.size(); ++index)
    last_reader[steps[index].a] = last_reader[steps[index].b] = last_reader[steps[index].c] = index;

  Broadcast::Work work{.cycles_per_vector = 0};
  std::array<uint8_t, kMaxChainSteps> needed_until{};
  for (size_t index = 0; index < steps.size(); ++index) {
    uint8_t buffer = 0;
    const bool resizes = element_size(steps[index].from) != element_size(steps[index].to) && index > 0;
    while (needed_until[buffer] > index || (resizes && needed_until[buffer] == index)) ++buffer;
    needed_until[buffer] = last_reader[input_count_ + index];
    program_.push_back({.step = steps[index], .buffer = buffer});
    if (index + 1 < steps.size()) work.spare_buffers = std::max<size_t>(work.spare_buffers, buffer + 1);
    work.cycles_per_vector += cycles_per_vector(steps[index]);
  }
  return work;
}

}  // namespace tenrec::kernels
