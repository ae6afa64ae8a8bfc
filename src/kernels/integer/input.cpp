#include "kernels/integer/input.h"

#include <algorithm>
#include <cstring>

#include "base/thread_pool.h"
#include "kernels/integer/blocks.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

[[gnu::noinline]] void widen(const std::byte* from, size_t count, uint8_t flip, int8_t zero_point, int16_t* to) {
  for (; count >= kByteLanes; count -= kByteLanes, advance(from, kByteLanes), advance(to, kByteLanes)) {
    I16x8 low;
    I16x8 high;
    load_centred(from, flip, zero_point, low, high);
    store_as(to, low);
    store_as(to + kByteLanes / 2, high);
  }
  for (; count > 0; --count, advance(from, 1)) {
    *to++ = static_cast<int16_t>(static_cast<int8_t>(static_cast<uint8_t>(*from) ^ flip) - zero_point);
  }
}

}  // namespace

void WidenedInput::fill(const std::byte* x, const ByteMeaning& meaning, int16_t* widened) const {
  const size_t length = copy_.inner.output;
  parallel_for(copy_.count * length, channels_ / 4 + 1, [&](size_t pixel, size_t end, size_t) {
    while (pixel < end) {
      const size_t start = copy_.input_pixel(copy_.line(pixel / length), 0);
      const size_t place = pixel % length;
      const bool is_before = place < copy_.interior_begin;
      const bool is_inside = start != ConvolutionLines::kPadding && !is_before && place < copy_.interior_end;
      const size_t stop = is_inside ? copy_.interior_end : is_before ? copy_.interior_begin : length;
      const size_t count = meaning.zero_points.varies ? 1 : std::min(stop - place, end - pixel);
      int16_t* to = widened + pixel * channels_;
      if (is_inside) {
        widen(x + (start + copy_.inner.input_position(place, 0)) * channels_, count * channels_, meaning.flip(),
              meaning.signed_zero_point(pixel), to);
      } else {
        std::memset(to, 0, count * channels_ * sizeof(int16_t));
      }
      pixel += count;
    }
  });
}

void WidenedInput::find_windows(const int16_t* widened, size_t first, size_t count, const int16_t** starts) const {
  const size_t length = windows_.inner.output;
  const size_t step = windows_.inner.stride * channels_;
  for (size_t row = 0; row < count;) {
    const size_t place = (first + row) % length;
    const size_t line = windows_.input_pixel(windows_.line((first + row) / length), 0);
    const int16_t* start = widened + line * channels_ + place * step;
    for (const size_t end = std::min(count, row + length - place); row < end; advance(start, step))
      starts[row++] = start;
  }
  for (size_t row = count; row % kIntegerTileRows != 0; ++row) starts[row] = starts[count - 1];
}

size_t WidenedInput::tap_offset(size_t tap) const {
  const ConvolutionAxis& inner = windows_.inner;
  return (windows_.pixel_offset(tap / inner.taps) + tap % inner.taps * inner.dilation) * channels_;
}

}  // namespace tenrec::kernels
