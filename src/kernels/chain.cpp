#include "kernels/chain.h"

#include <algorithm>
#include <array>

namespace tenrec::kernels {
namespace {

constexpr size_t kMaxOperands = kMaxBroadcastInputs + kMaxChainSteps;

size_t cycles_per_vector(const ChainStep& step) {
  if (step.is_binary) return step.binary == BinaryOp::Pow ? 8 : 2;
  return step.unary.op <= UnaryOp::HardSwish ? 2 : 8;
}

}  // namespace

[[clang::minsize]] Chain::Chain(std::span<const ChainStep> steps, std::span<const int64_t> shape,
                                std::span<const Broadcast::Input> inputs)
    : input_count_(inputs.size()), broadcast_(shape, inputs, assign_buffers(steps)) {}

// A step takes the lowest buffer whose value no later step reads, which may be that of its own operand.
[[clang::minsize]] Broadcast::Work Chain::assign_buffers(std::span<const ChainStep> steps) {
  std::array<uint8_t, kMaxOperands> last_reader{};
  for (size_t index = 0; index < steps.size(); ++index)
    last_reader[steps[index].a] = last_reader[steps[index].b] = index;

  Broadcast::Work work{.cycles_per_vector = 0};
  std::array<uint8_t, kMaxChainSteps> needed_until{};
  for (size_t index = 0; index < steps.size(); ++index) {
    uint8_t buffer = 0;
    while (needed_until[buffer] > index) ++buffer;
    needed_until[buffer] = last_reader[input_count_ + index];
    program_.push_back({.step = steps[index], .buffer = buffer});
    if (index + 1 < steps.size()) work.spare_buffers = std::max<size_t>(work.spare_buffers, buffer + 1);
    work.cycles_per_vector += cycles_per_vector(steps[index]);
  }
  return work;
}

void Chain::run_block(const Broadcast::Block& block, float* output) const {
  std::array<Stream, kMaxChainSteps> results;
  std::array<std::array<float, Stream::kRun>, kMaxChainSteps> runs;
  const auto operand = [&](size_t index) {
    return index < input_count_ ? block.inputs[index] : results[index - input_count_];
  };
  for (size_t index = 0; index < program_.size(); ++index) {
    const auto& [step, buffer] = program_[index];
    const Stream a = operand(step.a);
    const Stream b = operand(step.b);
    const bool repeated = a.repeated && b.repeated;
    const size_t count = repeated ? Stream::kRun : block.count;
    // A full result would overwrite a repeated one in its buffer while still reading it, so those are kept apart.
    float* y = repeated ? runs[index].data() : reinterpret_cast<float*>(block.spare(buffer));
    if (index + 1 == program_.size()) y = output + block.offset;
    if (step.is_binary) {
      apply_binary(step.binary, a, b, y, count);
    } else {
      apply_unary(step.unary, a.as<float>(), y, count);
    }
    results[index] = {.data = y, .repeated = repeated};
  }
}

void Chain::run(const std::byte* const* inputs, float* output, std::byte* scratch) const {
  broadcast_.run(inputs, scratch, [this, output](const Broadcast::Block& block) { run_block(block, output); });
}

}  // namespace tenrec::kernels
