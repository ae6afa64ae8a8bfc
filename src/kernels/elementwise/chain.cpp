#include "kernels/elementwise/chain.h"

#include <array>

#include "base/thread_pool.h"
#include "kernels/elementwise/quantize.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

void convert_bytes(const ChainStep& step, Stream x, std::byte* y, size_t count) {
  const bool is_signed = step.conversion == ByteConversion::FromInt8 || step.conversion == ByteConversion::ToInt8;
  const auto zero_point = static_cast<std::byte>(static_cast<int32_t>(step.unary.beta));
  const QuantizedRun run{.count = count,
                         .scales = &step.unary.alpha,
                         .zero_points = &zero_point,
                         .lowest = is_signed ? -128 : 0,
                         .highest = is_signed ? 127 : 255};
  if (gives_bytes(step.conversion)) return quantize(run, x.as<float>(), y);
  dequantize(run, x.as<std::byte>(), reinterpret_cast<float*>(y));
}

[[gnu::noinline]] void look_up_run(const uint8_t* table, const uint8_t* x, uint8_t* y, size_t count) {
  constexpr size_t kGroup = 8;
  for (; count >= kGroup; count -= kGroup, advance(x, kGroup), advance(y, kGroup)) {
    TENREC_UNROLL
    for (size_t index = 0; index < kGroup; ++index) y[index] = table[x[index]];
  }
  for (; count > 0; --count, advance(x, 1), advance(y, 1)) *y = table[*x];
}

}  // namespace

void Chain::run_block(const Broadcast::Block& block, std::byte* output) const {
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
    if (index + 1 == program_.size())
      y = reinterpret_cast<float*>(output + block.offset * (gives_bytes(step.conversion) ? 1 : sizeof(float)));
    if (step.conversion != ByteConversion::None) {
      convert_bytes(step, a, reinterpret_cast<std::byte*>(y), count);
    } else if (step.is_binary) {
      apply_binary(step.binary, a, b, y, count);
    } else {
      apply_unary(step.unary, a.as<float>(), y, count);
    }
    results[index] = {.data = y, .repeated = repeated};
  }
}

void Chain::run(const std::byte* const* inputs, void* output, std::byte* scratch) const {
  broadcast_.run(inputs, scratch,
                 [this, output](const Broadcast::Block& block) { run_block(block, static_cast<std::byte*>(output)); });
}

void look_up_bytes(const uint8_t* table, const uint8_t* x, uint8_t* y, size_t count) {
  parallel_for(count, 1,
               [=](size_t begin, size_t end, size_t) { look_up_run(table, x + begin, y + begin, end - begin); });
}

}  // namespace tenrec::kernels
