#include "kernels/elementwise/broadcast.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kVectorBytes = sizeof(U32x4);

template <class T>
TENREC_INLINE U32x4 splat_as(const std::byte* from) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  T element;
  std::memcpy(&element, from, sizeof element);
  return std::bit_cast<U32x4>(Vector{} + element);
}

TENREC_INLINE U32x4 splat_element(const std::byte* from, size_t size) {
  if (size == 4) [[likely]] {
    return splat_as<uint32_t>(from);
  }
  return size == 8 ? splat_as<uint64_t>(from) : size == 2 ? splat_as<uint16_t>(from) : splat_as<uint8_t>(from);
}

// These two write whole vectors, so each row spills into the next, and the last into the buffer's slack.
[[gnu::noinline]] void fill_rows(const std::byte* from, size_t stride, size_t element_size, std::byte* to, size_t rows,
                                 size_t row_bytes) {
  if (element_size == 4 && row_bytes <= kVectorBytes) {
    for (; rows > 0; --rows, from += stride, to += row_bytes) store_as(to, splat_as<uint32_t>(from));
  }
  for (; rows > 0; --rows, from += stride, to += row_bytes) {
    const U32x4 pattern = splat_element(from, element_size);
    for (size_t done = 0; done < row_bytes; done += 2 * kVectorBytes) {
      store_as(to + done, pattern);
      store_as(to + done + kVectorBytes, pattern);
    }
  }
}

[[gnu::noinline]] void copy_rows(const std::byte* from, size_t stride, std::byte* to, size_t rows, size_t row_bytes) {
  for (; rows > 0; --rows, from += stride, to += row_bytes) {
    for (size_t done = 0; done < row_bytes; done += kVectorBytes) store_as(to + done, load_as<U32x4>(from + done));
  }
}

}  // namespace

// Writes `length` positions of `axis`, which is not the innermost, and returns where they end.
std::byte* Broadcast::expand(size_t input, size_t axis, size_t length, const std::byte* from, std::byte* to) const {
  const size_t stride = axes_[axis].strides[input];
  if (axis > 1) {
    for (; length > 0; --length, from += stride) to = expand(input, axis - 1, axes_[axis - 1].length, from, to);
    return to;
  }
  const size_t row_bytes = axes_[0].length * element_sizes_[input];
  if (axes_[0].strides[input] == 0) {
    fill_rows(from, stride, element_sizes_[input], to, length, row_bytes);
  } else {
    copy_rows(from, stride, to, length, row_bytes);
  }
  return to + length * row_bytes;
}

[[gnu::noinline]] void Broadcast::run_blocks(const std::byte* const* inputs, std::byte* scratch, size_t begin,
                                             size_t end, FunctionRef<void(const Block&)> body) const {
  const Axis& split = axes_[split_];
  Block block;
  block.spares = scratch + input_count_ * buffer_bytes_;
  block.spare_bytes = buffer_bytes_;
  std::array<const std::byte*, kMaxBroadcastInputs> buffered{};  // Where each buffer's contents came from.

  for (size_t index = begin; index < end; ++index) {
    const size_t outer = index < blocks_per_split_ ? 0 : index / blocks_per_split_;
    const size_t first_row = (index - outer * blocks_per_split_) * block_rows_;
    const size_t rows = std::min(block_rows_, split.length - first_row);
    block.offset = (outer * split.length + first_row) * row_size_;
    block.count = rows * row_size_;

    for (size_t input = 0; input < input_count_; ++input) {
      const std::byte* from = inputs[input] + first_row * split.strides[input];
      for (size_t axis = split_ + 1, rest = outer; rest > 0; rest /= axes_[axis++].length) {
        from += rest % axes_[axis].length * axes_[axis].strides[input];
      }
      if (access_[input] == Access::Direct) {
        block.inputs[input] = {.data = from, .repeated = false};
      } else if (buffered[input] != from) {
        std::byte* buffer = scratch + input * buffer_bytes_;
        const bool repeated = access_[input] == Access::Repeated;
        if (repeated) {
          fill_rows(from, 0, element_sizes_[input], buffer, 1, Stream::kRun * element_sizes_[input]);
        } else {
          // If it doesn't vary along the split axis, a later and longer block may reuse this.
          expand(input, split_, split.strides[input] == 0 ? block_rows_ : rows, from, buffer);
        }
        buffered[input] = from;
        block.inputs[input] = {.data = buffer, .repeated = repeated};
      }
    }
    body(block);
  }
}

void Broadcast::run(const std::byte* const* inputs, std::byte* scratch, FunctionRef<void(const Block&)> body) const {
  if (block_count_ == 1) return run_blocks(inputs, scratch, 0, 1, body);
  parallel_for(block_count_, block_cost_, [&](size_t begin, size_t end, size_t thread) {
    run_blocks(inputs, scratch + thread * thread_bytes_, begin, end, body);
  });
}

}  // namespace tenrec::kernels
