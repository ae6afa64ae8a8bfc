#include "kernels/integer_input.h"

#include <algorithm>
#include <cstring>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd_bytes.h"

namespace tenrec::kernels {
namespace {

// Returns the convolution that makes the copy.
[[clang::minsize]] Convolution take_padding(Convolution& convolution) {
  Convolution copy = convolution;
  size_t pixels = 1;
  for (size_t a = copy.axes.size(); a-- > 0;) {
    ConvolutionAxis& reader = convolution.axes[a];
    reader.input =
        checked_size(uint64_t{reader.output - 1} * reader.stride + uint64_t{reader.taps - 1} * reader.dilation + 1);
    reader.input_step = pixels;
    reader.pad_before = 0;
    ConvolutionAxis& axis = copy.axes[a];
    axis.taps = axis.stride = axis.dilation = 1;
    axis.output = reader.input;
    axis.output_step = pixels;
    pixels = checked_size(pixels, axis.output);
  }
  return copy;
}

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

[[clang::minsize]] WidenedInput::WidenedInput(Convolution& convolution)
    : channels_(convolution.input_channels()),
      lines_(take_padding(convolution)),
      bytes_(checked_size(round_up<uint64_t>(
          checked_size(lines_.count, lines_.inner.output, channels_, sizeof(int16_t)) + uint64_t{kBufferSlack},
          kBufferAlignment))) {}

[[clang::minsize]] void WidenedInput::fill(const std::byte* x, const ByteMeaning& meaning, int16_t* widened) const {
  const size_t length = lines_.inner.output;
  parallel_for(lines_.count * length, channels_ / 4 + 1, [&](size_t pixel, size_t end, size_t) {
    while (pixel < end) {
      const size_t start = lines_.input_pixel(lines_.line(pixel / length), 0);
      const size_t place = pixel % length;
      const bool is_before = place < lines_.interior_begin;
      const bool is_inside = start != ConvolutionLines::kPadding && !is_before && place < lines_.interior_end;
      const size_t stop = is_inside ? lines_.interior_end : is_before ? lines_.interior_begin : length;
      const size_t count = meaning.zero_points.varies ? 1 : std::min(stop - place, end - pixel);
      int16_t* to = widened + pixel * channels_;
      if (is_inside) {
        widen(x + (start + lines_.inner.input_position(place, 0)) * channels_, count * channels_, meaning.flip(),
              meaning.signed_zero_point(pixel), to);
      } else {
        std::memset(to, 0, count * channels_ * sizeof(int16_t));
      }
      pixel += count;
    }
  });
}

}  // namespace tenrec::kernels
