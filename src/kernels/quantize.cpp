#include "kernels/quantize.h"

#include "kernels/simd.h"

// Unsigned bytes are handled as signed ones that are 128 lower, which is the same bits with the top one flipped.
namespace tenrec::kernels {
namespace {

using I8x4 = int8_t __attribute__((vector_size(4)));

constexpr size_t kBytes = sizeof(I32x4);

uint32_t flip_of(const QuantizedRun& run) { return run.lowest < 0 ? 0 : 0x80808080; }

TENREC_INLINE F32x4 widen(uint32_t bytes) {
  return __builtin_convertvector(__builtin_convertvector(std::bit_cast<I8x4>(bytes), I32x4), F32x4);
}

// The scales and zero points of four elements at a time.
struct Parameters {
  TENREC_INLINE explicit Parameters(const QuantizedRun& run)
      : run(run),
        flip(flip_of(run)),
        scale(splat(run.scales[0])),
        zero(widen((run.zero_points == nullptr ? 0 : static_cast<uint32_t>(run.zero_points[0]) * 0x01010101) ^ flip)) {}

  TENREC_INLINE void move_to(size_t index) {
    if (!run.varies) [[likely]] {
      return;
    }
    scale = load(run.scales + index);
    if (run.zero_points != nullptr) zero = widen(load_as<uint32_t>(run.zero_points + index) ^ flip);
  }

  QuantizedRun run;
  uint32_t flip;
  F32x4 scale;
  F32x4 zero;
};

}  // namespace

void quantize(const QuantizedRun& run, const float* x, std::byte* y) {
  Parameters parameters(run);
  const int32_t shift = run.lowest < 0 ? 0 : 128;
  const F32x4 low = splat(static_cast<float>(run.lowest - shift));
  const F32x4 high = splat(static_cast<float>(run.highest - shift));
  // Floats this large are whole numbers, so adding it rounds, and leaves the integer in the low bits.
  const F32x4 rounder = constant<0x1.8p23F>();
  for (size_t done = 0, count = run.count; done < count; done += kBytes) {
    I32x4 parts[kLanes];
    TENREC_UNROLL
    for (size_t part = 0; part < kLanes; ++part) {
      parameters.move_to(done + part * kLanes);
      const F32x4 whole = (load(x + done + part * kLanes) / parameters.scale + rounder) + parameters.zero;
      const F32x4 bounded = at_most(at_least(low + rounder, whole), high + rounder);
      parts[part] = std::bit_cast<I32x4>(bounded) - std::bit_cast<I32x4>(rounder);
    }
    const U32x4 bytes = std::bit_cast<U32x4>(narrow_masks(parts[0], parts[1], parts[2], parts[3])) ^ parameters.flip;
    if (count - done >= kBytes) [[likely]] {
      store_as(y + done, bytes);
    } else {
      const U32x4 last = bytes;
      std::memcpy(y + done, &last, count - done);
    }
  }
}

void dequantize(const QuantizedRun& run, const std::byte* x, float* y) {
  Parameters parameters(run);
  for (size_t done = 0, count = run.count; done < count; done += kLanes) {
    parameters.move_to(done);
    const F32x4 stored = widen(load_as<uint32_t>(x + done) ^ parameters.flip);
    store_up_to(y + done, (stored - parameters.zero) * parameters.scale, count - done);
  }
}

}  // namespace tenrec::kernels
