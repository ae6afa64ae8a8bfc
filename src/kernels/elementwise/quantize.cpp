#include "kernels/elementwise/quantize.h"

#include "kernels/simd/simd_bytes.h"
#include "kernels/simd/simd_rows.h"

// Unsigned bytes are handled as signed ones that are 128 lower, which is the same bits with the top one flipped.
namespace tenrec::kernels {
namespace {

uint8_t flip_of(const QuantizedRun& run) { return run.lowest < 0 ? 0 : 0x80; }

// The scales and zero points of four elements at a time.
struct Parameters {
  TENREC_INLINE explicit Parameters(const QuantizedRun& run)
      : run(run),
        flip(flip_of(run)),
        scale(splat(run.scales[0])),
        zero(bytes_to_floats(run.zero_points == nullptr ? 0 : static_cast<uint32_t>(run.zero_points[0]) * 0x01010101,
                             flip)) {}

  TENREC_INLINE void move_to(size_t index) {
    if (!run.varies) [[likely]] {
      return;
    }
    scale = load(run.scales + index);
    if (run.zero_points != nullptr) zero = bytes_to_floats(load_as<uint32_t>(run.zero_points + index), flip);
  }

  QuantizedRun run;
  uint8_t flip;
  F32x4 scale;
  F32x4 zero;
};

}  // namespace

void quantize(const QuantizedRun& run, const float* x, std::byte* y) {
  Parameters parameters(run);
  const F32x4 rounder = constant<kRounder>();
  const F32x4 low = splat(static_cast<float>(run.lowest - parameters.flip)) + rounder;
  const F32x4 high = splat(static_cast<float>(run.highest - parameters.flip)) + rounder;
  const I8x16 flip = I8x16{} + static_cast<int8_t>(parameters.flip);
  for (size_t done = 0, count = run.count; done < count; done += kByteLanes, advance(x, kByteLanes)) {
    I32x4 parts[kLanes];
    TENREC_UNROLL
    for (size_t part = 0; part < kLanes; ++part) {
      parameters.move_to(done + part * kLanes);
      const F32x4 whole = (load(x + part * kLanes) / parameters.scale + rounder) + parameters.zero;
      parts[part] = std::bit_cast<I32x4>(at_most(at_least(low, whole), high)) - std::bit_cast<I32x4>(rounder);
    }
    const auto bytes = std::bit_cast<I8x16>(narrow_masks(parts[0], parts[1], parts[2], parts[3]));
    store_bytes_up_to(y + done, bytes ^ flip, count - done);
  }
}

void dequantize(const QuantizedRun& run, const std::byte* x, float* y) {
  Parameters parameters(run);
  const size_t count = run.count;
  size_t done = 0;
  const auto zero_point = static_cast<int8_t>(parameters.zero[0]);
  for (const size_t end = run.varies ? 0 : count; done + kByteLanes <= end; done += kByteLanes) {
    F32x4 values[kLanes];
    load_centred(x + done, parameters.flip, zero_point, values);
    TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) store(y + done + v * kLanes, values[v] * parameters.scale);
  }
  for (; done < count; done += kLanes) {
    parameters.move_to(done);
    const F32x4 stored = bytes_to_floats(load_as<uint32_t>(x + done), parameters.flip);
    store_up_to(y + done, (stored - parameters.zero) * parameters.scale, count - done);
  }
}

Range range_with_zero(const float* x, size_t count) {
  F32x4 lows[2] = {};
  F32x4 highs[2] = {};
  const auto include = [&](size_t half, F32x4 values) {
    lows[half] = at_most(lows[half], values);
    highs[half] = at_least(highs[half], values);
  };
  for (; count >= 2 * kLanes; count -= 2 * kLanes, advance(x, 2 * kLanes)) {
    include(0, load(x));
    include(1, load(x + kLanes));
  }
  for (; count > 0; --count) include(0, splat(*x++));
  return {.low = fold_lanes(at_most(lows[0], lows[1]), at_most)[0],
          .high = fold_lanes(at_least(highs[0], highs[1]), at_least)[0]};
}

}  // namespace tenrec::kernels
