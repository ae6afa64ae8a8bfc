#include "kernels/convolution/planes.h"

#include <algorithm>

#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {

[[gnu::noinline]] void Planes::fill(const float* pixels, size_t pixel_stride) const {
  const auto [first_plane, step, count, pixel_count] = *this;
  for (size_t pixel = 0; pixel < pixel_count; pixel += kLanes) {
    const float* from[kLanes];
    TENREC_UNROLL for (size_t i = 0; i < kLanes; ++i) from[i] =
        pixels + std::min(pixel + i, pixel_count - 1) * pixel_stride;
    float* to = first_plane + pixel;
    for (size_t channel = 0; channel < count; channel = opaque(channel + kLanes)) {
      F32x4 block[kLanes];
      TENREC_UNROLL for (size_t i = 0; i < kLanes; ++i) block[i] = load(from[i] + channel);
      transpose_4x4(block[0], block[1], block[2], block[3]);
      store_strided(block, to, step, count - channel);
      advance(to, kLanes * step);
    }
  }
}

[[gnu::noinline]] void Planes::finish(const Epilogue& shared, float* pixels, size_t pixel_stride) const {
  const auto [first_plane, step, count, pixel_count] = *this;
  const Epilogue epilogue = shared;
  const TileActivation activation(epilogue.activation, epilogue.slopes);
  for (size_t pixel = 0; pixel < pixel_count; pixel += kLanes) {
    const size_t left = pixel_count - pixel;
    const float* from = first_plane + pixel;
    for (size_t channel = 0; channel < count; channel += kLanes) {
      F32x4 block[kLanes];
      TENREC_UNROLL for (F32x4& plane : block) {
        plane = load(from);
        advance(from, step);
      }
      transpose_4x4(block[0], block[1], block[2], block[3]);
      if (epilogue.residual != nullptr)
        add_residual(block, epilogue.residual + pixel * epilogue.residual_stride + channel, epilogue.residual_stride,
                     left);
      activation.apply(block, channel);
      float* const to = pixels + pixel * pixel_stride + channel;
      if (count - channel >= kLanes) [[likely]] {
        store_strided(block, to, pixel_stride, left);
      } else {
        TENREC_UNROLL for (size_t i = 0; i < kLanes; ++i) {
          if (i < left) store_first(to + i * pixel_stride, block[i], count - channel);
        }
      }
    }
  }
  if (runs_afterwards(epilogue.activation))
    apply_to_rows(epilogue.activation, pixels, pixel_stride, pixel_count, count);
}

}  // namespace tenrec::kernels
