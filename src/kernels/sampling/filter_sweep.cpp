#include "kernels/sampling/filter_sweep.h"

#include <algorithm>
#include <array>

#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// For slices of at least one piece. The last piece overlaps the one before it. A call of memcpy would leave the module,
// which costs more than a pixel takes to copy.
template <class Piece>
[[gnu::noinline]] void copy_slices(const Filter& filter, const Sweep& sweep) {
  const size_t last = sweep.slice_bytes - sizeof(Piece);
  for_each_output<std::byte>(filter, sweep, [last](const Taps&, const std::byte* x, std::byte* y) {
    for (size_t at = 0; at < last; at = opaque(at + sizeof(Piece))) store_as(y + at, load_as<Piece>(x + at));
    store_as(y + last, load_as<Piece>(x + last));
  });
}

template <Combine kCombine, size_t kVectors>
TENREC_INLINE std::array<F32x4, kVectors> combine_vectors(const Taps& taps, const float* weights, const float* x,
                                                          size_t tap_stride) {
  std::array<F32x4, kVectors> result;
  TENREC_UNROLL
  for (size_t vector = 0; vector < kVectors; ++vector) {
    result[vector] = load(x + vector * kLanes);
    if constexpr (kCombine == Combine::WeightedSum) result[vector] *= splat(weights[0]);
  }
  for (size_t tap = 1; tap < taps.count; ++tap) {
    advance(x, tap_stride);
    TENREC_UNROLL
    for (size_t vector = 0; vector < kVectors; ++vector) {
      const F32x4 value = load(x + vector * kLanes);
      if constexpr (kCombine == Combine::Max) {
        result[vector] = maximum(result[vector], value);
      } else if constexpr (kCombine == Combine::Mean) {
        result[vector] += value;
      } else {
        result[vector] = multiply_add(value, splat(weights[tap]), result[vector]);
      }
    }
  }
  if constexpr (kCombine == Combine::Mean) {
    TENREC_UNROLL
    for (F32x4& sum : result) sum /= splat(static_cast<float>(taps.divisor));
  }
  return result;
}

// For slices of at least `kVectors` vectors, unless that is 1. The last block overlaps the one before it.
template <Combine kCombine, size_t kVectors>
[[gnu::noinline]] void combine_float32(const Filter& filter, const Sweep& sweep) {
  constexpr size_t kBlock = kVectors * kLanes;
  const size_t length = sweep.slice_bytes / sizeof(float);
  const size_t tap_stride = length * sweep.dilation;
  const auto* axis_weights = static_cast<const float*>(sweep.weights);
  for_each_output<float>(filter, sweep, [=](const Taps taps, const float* x, float* y) {
    const float* weights = axis_weights + taps.weights;
    if (kVectors == 1 && length < kLanes) {
      store_first(y, combine_vectors<kCombine, 1>(taps, weights, x, tap_stride)[0], length);
      return;
    }
    for (size_t next = 0; next < length; next += kBlock) {
      const size_t at = std::min(next, length - kBlock);
      const auto result = combine_vectors<kCombine, kVectors>(taps, weights, x + at, tap_stride);
      TENREC_UNROLL
      for (size_t vector = 0; vector < kVectors; ++vector) store(y + at + vector * kLanes, result[vector]);
    }
  });
}

template <Combine kCombine>
void combine_float32(const Filter& filter, const Sweep& sweep) {
  constexpr size_t kWide = 4;
  if (sweep.slice_bytes >= kWide * sizeof(F32x4)) return combine_float32<kCombine, kWide>(filter, sweep);
  combine_float32<kCombine, 1>(filter, sweep);
}

// Signed bytes are in the order of unsigned ones once their top bit is flipped.
[[gnu::noinline]] void largest_bytes(const Filter& filter, const Sweep& sweep) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  const size_t length = sweep.slice_bytes;
  const size_t tap_stride = length * sweep.dilation;
  const Bytes flip = Bytes{} + static_cast<uint8_t>(filter.is_signed ? 0x80 : 0);
  for_each_output<std::byte>(filter, sweep, [=](const Taps taps, const std::byte* x, std::byte* y) {
    const auto largest_at = [&](const std::byte* from) {
      Bytes largest{};
      for (size_t tap = 0; tap < taps.count; ++tap, advance(from, tap_stride))
        largest = __builtin_elementwise_max(largest, load_as<Bytes>(from) ^ flip);
      return largest ^ flip;
    };
    if (length < sizeof(Bytes)) {
      const Bytes largest = largest_at(x);
      std::memcpy(y, &largest, length);
      return;
    }
    for (size_t next = 0; next < length; next += sizeof(Bytes)) {
      const size_t at = std::min(next, length - sizeof(Bytes));
      store_as(y + at, largest_at(x + at));
    }
  });
}

}  // namespace

[[gnu::noinline]] void fill_slice(const Filter& filter, std::byte* y, size_t bytes) {
  for (size_t at = 0; at < bytes; ++at) y[at] = filter.fill[at & (filter.element_size - 1)];
}

void run_sweep(const Filter& filter, const Sweep& sweep) {
  if (filter.combine == Combine::Copy) {
    if (sweep.slice_bytes >= sizeof(F32x4)) return copy_slices<F32x4>(filter, sweep);
    if (sweep.slice_bytes >= sizeof(uint32_t)) return copy_slices<uint32_t>(filter, sweep);
    return copy_slices<uint8_t>(filter, sweep);
  }
  if (filter.element_size == 1) return largest_bytes(filter, sweep);
  if (filter.element_size == sizeof(double)) return combine_float64(filter, sweep);
  if (filter.combine == Combine::Max) return combine_float32<Combine::Max>(filter, sweep);
  if (filter.combine == Combine::Mean) return combine_float32<Combine::Mean>(filter, sweep);
  combine_float32<Combine::WeightedSum>(filter, sweep);
}

}  // namespace tenrec::kernels
