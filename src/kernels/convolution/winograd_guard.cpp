#include "kernels/convolution/winograd_guard.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

// A pixel's size is the exponent of its largest channel, as floats encode it: 255 if that isn't finite. Only a pixel of
// zeros has 0.
namespace tenrec::kernels {
namespace {

constexpr size_t kBytes = WinogradGuard::kAtOnce;
using Bytes = uint8_t __attribute__((vector_size(kBytes)));
constexpr Bytes kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// A neighbour may be under 32 times as large as the window, and so cost it up to five bits.
constexpr uint8_t kMostExcess = 4;
// From 2^100 on, the transforms could overflow where a direct sum doesn't.
constexpr uint8_t kLargestSafe = 127 + 99;

// Four pixels at a time, so it writes up to three exponents too many.
[[gnu::noinline]] void find_exponents(const float* x, size_t channels, size_t pixels, uint8_t* exponents) {
  const size_t tail = (channels - 1) % kLanes + 1;
  const auto in_tail = std::bit_cast<U32x4>(I32x4{0, 1, 2, 3} < static_cast<int32_t>(tail));
  // Without their signs, floats have the order of their bits.
  const auto bits_at = [](const float* from) { return load_as<U32x4>(from) << 1; };
  for (size_t first = 0; first < pixels; first += kLanes) {
    const float* from[kLanes];
    U32x4 largest[kLanes];
    TENREC_UNROLL for (size_t p = 0; p < kLanes; ++p) {
      from[p] = x + std::min(first + p, pixels - 1) * channels;
      largest[p] = bits_at(from[p] + channels - tail) & in_tail;
    }
    for (const float* const end = from[0] + channels - tail; from[0] != end;) {
      TENREC_UNROLL for (size_t p = 0; p < kLanes; ++p) {
        largest[p] = __builtin_elementwise_max(largest[p], bits_at(from[p]));
        advance(from[p], kLanes);
      }
    }
    const auto halve = [](U32x4 a, U32x4 b) {
      return __builtin_elementwise_max(__builtin_shufflevector(a, b, 0, 2, 4, 6),
                                       __builtin_shufflevector(a, b, 1, 3, 5, 7));
    };
    const U32x4 bits = halve(halve(largest[0], largest[1]), halve(largest[2], largest[3]));
    const auto sizes =
        std::bit_cast<I32x4>(__builtin_elementwise_max(bits >> 24, __builtin_elementwise_min(bits, U32x4{} + 1)));
    const I16x8 words = narrow(sizes, sizes);
    store_as(exponents + first, std::bit_cast<U32x4>(narrow(words - 128, words) ^ INT8_MIN)[0]);
  }
}

// Raises each of `count` bytes to the one at the same place of `from`. It rewrites up to 15 more as they are.
TENREC_INLINE void raise_to(const uint8_t* from, uint8_t* to, size_t count) {
  for (; count >= kBytes; count -= kBytes, from += kBytes, to += kBytes)
    store_as(to, __builtin_elementwise_max(load_as<Bytes>(to), load_as<Bytes>(from)));
  const Bytes rest = load_as<Bytes>(from) & std::bit_cast<Bytes>(kPlaces < static_cast<uint8_t>(count));
  store_as(to, __builtin_elementwise_max(load_as<Bytes>(to), rest));
}

// to[line][i] rises to from[line][i + shift], where there is one.
[[gnu::noinline]] void raise_lines(const uint8_t* from, size_t from_length, int64_t shift, uint8_t* to,
                                   size_t to_length, size_t lines) {
  const int64_t begin = std::max<int64_t>(-shift, 0);
  const int64_t end = std::min<int64_t>(static_cast<int64_t>(from_length) - shift, to_length);
  for (size_t line = 0; begin < end && line < lines; ++line) {
    raise_to(from + line * from_length + (begin + shift), to + line * to_length + begin,
             static_cast<size_t>(end - begin));
  }
}

// `window` becomes the verdicts. Returns whether any isn't sound.
[[gnu::noinline]] bool compare(uint8_t* window, const uint8_t* reach, size_t count) {
  Bytes any{};
  for (size_t at = 0; at < count; at += kBytes) {
    const auto own = load_as<Bytes>(window + at);
    const auto near = load_as<Bytes>(reach + at);
    const auto is_empty = std::bit_cast<Bytes>((own == 0) & (near != 0));
    const auto is_suspect = std::bit_cast<Bytes>((near - own > kMostExcess) | (near > kLargestSafe));
    const Bytes verdicts = (is_empty & uint8_t{WinogradGuard::kWindowOfZeros}) |
                           (is_suspect & ~is_empty & uint8_t{WinogradGuard::kSuspect});
    store_as(window + at, verdicts);
    any |= verdicts;
  }
  return any_lane(std::bit_cast<I32x4>(any) != 0);
}

}  // namespace

// The result has a column for each place that a window could start at, as if there were no stride.
void WinogradGuard::find_largest(const uint8_t* image, const Area& area, uint8_t* between, uint8_t* largest) const {
  const ConvolutionAxis& rows = images_.inner;
  const size_t width = columns_.input;
  const bool has_columns = area.columns.count > 1 || area.columns.first != 0 || unstrided_columns() != width;
  std::memset(largest, 0, plane_bytes_);
  if (has_columns) std::memset(between, 0, plane_bytes_);
  for (int64_t tap = 0; tap < static_cast<int64_t>(area.rows.count); ++tap) {
    raise_lines(image, rows.input * width, (area.rows.first + tap * area.rows.step) * static_cast<int64_t>(width),
                has_columns ? between : largest, rows.output * width, 1);
  }
  for (int64_t tap = 0; has_columns && tap < static_cast<int64_t>(area.columns.count); ++tap) {
    raise_lines(between, width, area.columns.first + tap * area.columns.step, largest, unstrided_columns(),
                rows.output);
  }
}

size_t WinogradGuard::judge(const float* x, uint8_t* scratch) const {
  uint8_t* const exponents = scratch + exponents_at_;
  parallel_for(divide_up(input_pixels_, kLanes), 2 * channels_ + 16, [&](size_t begin, size_t end, size_t) {
    const size_t first = begin * kLanes;
    find_exponents(x + first * channels_, channels_, std::min(end * kLanes, input_pixels_) - first, exponents + first);
  });

  uint8_t* const between = scratch + planes_at_;
  uint8_t* const window = between + plane_bytes_;
  uint8_t* const reach = window + plane_bytes_;
  const size_t rows = images_.inner.output;
  const size_t width = unstrided_columns();
  std::memset(scratch, kSound, exponents_at_);
  size_t unsound = 0;
  for (size_t image = 0; image < images_.count; ++image) {
    const size_t pixel = images_.input_pixel(images_.line(image), 0);
    if (pixel == ConvolutionLines::kPadding) continue;
    find_largest(exponents + pixel, window_, between, window);
    find_largest(exponents + pixel, reach_, between, reach);
    if (!compare(window, reach, rows * width)) continue;
    uint8_t* verdict = scratch + image * rows * columns_.output;
    for (size_t row = 0; row < rows; ++row) {
#pragma clang loop vectorize(disable)
      for (size_t column = 0; column < width; column += columns_.stride, ++verdict) {
        *verdict = window[row * width + column];
        unsound += *verdict != kSound ? 1 : 0;
      }
    }
  }
  return unsound;
}

}  // namespace tenrec::kernels
