#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <array>

#include "base/thread_pool.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/quantize.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

using Kind = ChainStep::Kind;

void convert_bytes(const ChainStep& step, Stream x, std::byte* y, size_t count) {
  const bool is_signed = step.from == ElementType::Int8 || step.to == ElementType::Int8;
  const auto zero_point = static_cast<std::byte>(static_cast<int32_t>(step.unary.beta));
  const QuantizedRun run{.count = count,
                         .scales = &step.unary.alpha,
                         .zero_points = &zero_point,
                         .lowest = is_signed ? -128 : 0,
                         .highest = is_signed ? 127 : 255};
  if (step.kind == Kind::Quantize) return quantize(run, x.as<float>(), y);
  dequantize(run, x.as<std::byte>(), reinterpret_cast<float*>(y));
}

[[gnu::noinline]] void run_step(const ChainStep& step, Stream a, Stream b, Stream c, std::byte* y, size_t count) {
  auto* const floats = reinterpret_cast<float*>(y);
  switch (step.kind) {
    case Kind::Unary: return apply_unary(step.unary, a.as<float>(), floats, count);
    case Kind::Binary:
      if (is_comparison(step.binary)) return compare_floats(step.binary, a, b, reinterpret_cast<uint8_t*>(y), count);
      if (is_bitwise(step.binary)) return apply_bitwise(step.binary, a, b, y, count);
      return apply_binary(step.binary, a, b, floats, count);
    case Kind::Where: return select(a, b, c, sizeof(float), y, count);
    case Kind::Cast:
      convert(step.from, a.data, step.to, y, count);
      if (step.to == ElementType::Float16) round_to_float16(floats, count);
      return;
    default: return convert_bytes(step, a, y, count);
  }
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

void Chain::run_block(const Broadcast::Block& block, std::byte* output, size_t row_stride) const {
  std::array<Stream, kMaxChainSteps> results;
  std::array<std::array<float, Stream::kRun>, kMaxChainSteps> runs;
  const auto operand = [&](size_t index) {
    return index < input_count_ ? block.inputs[index] : results[index - input_count_];
  };
  const size_t last = program_.size() - 1;
  for (size_t index = 0; index < last; ++index) {
    const auto& [step, buffer] = program_[index];
    const Stream a = operand(step.a);
    const Stream b = operand(step.b);
    const Stream c = operand(step.c);
    const bool repeated = a.repeated && b.repeated && c.repeated;
    // A full result would overwrite a repeated one in its buffer while still reading it, so those are kept apart.
    std::byte* const y = repeated ? reinterpret_cast<std::byte*>(runs[index].data()) : block.spare(buffer);
    run_step(step, a, b, c, y, repeated ? Stream::kRun : block.count);
    results[index] = {.data = y, .repeated = repeated};
  }
  const ChainStep& step = program_[last].step;
  for (size_t done = 0, count = block.count; done < block.count; done += count) {
    size_t at = block.offset + done;
    if (row_stride != 0) {
      count = std::min(block.count - done, row_length_ - at % row_length_);
      at += at / row_length_ * (row_stride - row_length_);
    }
    const auto rest_of = [&](size_t index, size_t size) {
      const Stream whole = operand(index);
      return Stream{whole.as<std::byte>() + whole.step(done * size), whole.repeated};
    };
    const size_t other_size = step.kind == Kind::Where ? sizeof(float) : operand_size_;
    run_step(step, rest_of(step.a, operand_size_), rest_of(step.b, other_size), rest_of(step.c, other_size),
             output + at * result_size_, count);
  }
}

void Chain::run(const std::byte* const* inputs, void* output, std::byte* scratch, size_t row_stride) const {
  broadcast_.run(inputs, scratch, [=, this](const Broadcast::Block& block) {
    run_block(block, static_cast<std::byte*>(output), row_stride);
  });
}

void look_up_bytes(const uint8_t* table, const uint8_t* x, uint8_t* y, size_t count) {
  parallel_for(count, 1,
               [=](size_t begin, size_t end, size_t) { look_up_run(table, x + begin, y + begin, end - begin); });
}

}  // namespace tenrec::kernels
