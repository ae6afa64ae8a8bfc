#include "kernels/elementwise/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "base/thread_pool.h"
#include "kernels/elementwise/copy_planes.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

using Axis = StridedCopy::Axis;

// memory.copy calls out of WebAssembly, which pays only for long runs.
constexpr size_t kLongRun = 512;

template <size_t kSize>
TENREC_INLINE void copy_ends(const std::byte* from, std::byte* to, size_t size) {
  std::memcpy(to, from, kSize);
  std::memcpy(to + size - kSize, from + size - kSize, kSize);
}

TENREC_INLINE void copy_run(const std::byte* from, std::byte* to, size_t size) {
  if (size >= kLongRun) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    for (size_t done = 0; done + 16 < size; done += 16) {
      std::memcpy(to + done, from + done, 16);
      __asm__ volatile("");  // Or LLVM makes the loop a memory.copy again.
    }
    std::memcpy(to + size - 16, from + size - 16, 16);
  } else if (size >= 8) {
    copy_ends<8>(from, to, size);
  } else if (size >= 4) {
    copy_ends<4>(from, to, size);
  } else if (size >= 2) {
    copy_ends<2>(from, to, size);
  } else {
    *to = *from;
  }
}

// kSize is 0 for items of any size.
template <size_t kSize>
void copy_plane(const std::byte* from, std::byte* to, Axis rows, Axis columns, size_t item_size) {
  for (size_t row = 0; row < rows.length; ++row, from += rows.from, to += rows.to) {
    const std::byte* source = from;
    std::byte* target = to;
    for (size_t column = 0; column < columns.length; ++column, source += columns.from, target += columns.to) {
      if constexpr (kSize == 0) {
        copy_run(source, target, item_size);
      } else {
        std::memcpy(target, source, kSize);
      }
    }
  }
}

void fill_plane(const std::byte* from, std::byte* to, Axis rows, Axis columns, size_t /*item_size*/) {
  for (size_t row = 0; row < rows.length; ++row, from += rows.from, to += rows.to) {
    const F32x4 value = splat(*reinterpret_cast<const float*>(from));
    auto* target = reinterpret_cast<float*>(to);
    for (size_t column = 0; column + kLanes < columns.length; column += kLanes) store(target + column, value);
    store(target + columns.length - kLanes, value);
  }
}

void copy_every_other(const std::byte* from, std::byte* to, Axis rows, Axis columns, size_t /*item_size*/) {
  for (size_t row = 0; row < rows.length; ++row, from += rows.from, to += rows.to) {
    const auto* source = reinterpret_cast<const float*>(from);
    auto* target = reinterpret_cast<float*>(to);
    const auto evens = [&] { return __builtin_shufflevector(load(source), load(source + kLanes), 0, 2, 4, 6); };
    size_t left = columns.length;
    for (; left >= kLanes; left -= kLanes, advance(source, 2 * kLanes), advance(target, kLanes)) store(target, evens());
    if (left > 0) store_first(target, evens(), left);
  }
}

// Up to four columns of every row. The source is dense along the rows, and the target along the columns.
template <size_t kColumns>
TENREC_INLINE void transpose_strip(const std::byte* from, ptrdiff_t from_stride, std::byte* to, ptrdiff_t to_stride,
                                   size_t row_count) {
  const auto column = [&](size_t index) {
    return load(
        reinterpret_cast<const float*>(from + static_cast<ptrdiff_t>(std::min(index, kColumns - 1)) * from_stride));
  };
  const auto put = [&](F32x4 row) {
    if constexpr (kColumns == kLanes) {
      store(reinterpret_cast<float*>(to), row);
    } else {
      store_first(reinterpret_cast<float*>(to), row, kColumns);
    }
    to += to_stride;
  };
  for (size_t left = row_count;; left -= kLanes, from += sizeof(F32x4)) {
    F32x4 a = column(0);
    F32x4 b = column(1);
    F32x4 c = column(2);
    F32x4 d = column(3);
    transpose_4x4(a, b, c, d);
    put(a);
    if (left > 1) put(b);
    if (left > 2) put(c);
    if (left > 3) put(d);
    if (left <= kLanes) return;
  }
}

void transpose_plane(const std::byte* from, std::byte* to, Axis rows, Axis columns, size_t /*item_size*/) {
  // Sixteen rows read whole cache lines and keep few being written, whatever the strides.
  const size_t block = columns.length < 16 ? 256 : 16;
  for (size_t row = 0; row < rows.length; row += block) {
    const size_t count = std::min(block, rows.length - row);
    const std::byte* source = from + row * sizeof(float);
    std::byte* target = to + static_cast<ptrdiff_t>(row) * rows.to;
    size_t left = columns.length;
    for (; left >= kLanes; left -= kLanes, source += 4 * columns.from, target += sizeof(F32x4)) {
      transpose_strip<4>(source, columns.from, target, rows.to, count);
    }
    if (left == 3) transpose_strip<3>(source, columns.from, target, rows.to, count);
    if (left == 2) transpose_strip<2>(source, columns.from, target, rows.to, count);
    if (left == 1) transpose_strip<1>(source, columns.from, target, rows.to, count);
  }
}

}  // namespace

const CopyPlanes kCopyPlanes = {.fill = fill_plane,
                                .transpose = transpose_plane,
                                .every_other = copy_every_other,
                                .four_bytes = copy_plane<4>,
                                .eight_bytes = copy_plane<8>,
                                .any_size = copy_plane<0>};

void StridedCopy::run(const std::byte* from, std::byte* to) const {
  if (band_count_ == 1) return plane_(from, to, rows_, columns_, item_size_);
  const uint64_t band_bytes = uint64_t{std::min(band_rows_, rows_.length)} * columns_.length * item_size_;
  parallel_for(band_count_, band_bytes / 8 + 20,
               [&](size_t begin, size_t end, size_t) { run_bands(from, to, begin, end); });
}

void StridedCopy::run_bands(const std::byte* from, std::byte* to, size_t begin, size_t end) const {
  // Planes along the innermost outer axis follow by addition. The others' places are worked out by division.
  const Axis inner = outer_.empty() ? Axis{1, 0, 0} : outer_.back();
  while (begin < end) {
    size_t row = begin % bands_per_plane_ * band_rows_;
    size_t rest = begin / bands_per_plane_;
    size_t plane = rest % inner.length;
    const std::byte* source = from;
    std::byte* target = to;
    for (size_t axis = outer_.size(); axis-- > 0; rest /= outer_[axis].length) {
      const auto index = static_cast<ptrdiff_t>(rest % outer_[axis].length);
      source += index * outer_[axis].from;
      target += index * outer_[axis].to;
    }
    for (; plane < inner.length && begin < end; ++plane, source += inner.from, target += inner.to, row = 0) {
      for (; row < rows_.length && begin < end; row += band_rows_, ++begin) {
        const auto skipped = static_cast<ptrdiff_t>(row);
        plane_(source + skipped * rows_.from, target + skipped * rows_.to,
               {std::min(band_rows_, rows_.length - row), rows_.from, rows_.to}, columns_, item_size_);
      }
    }
  }
}

void gather_runs(const std::byte* from, const uint32_t* offsets, size_t unit, size_t count, size_t run_size,
                 std::byte* to) {
  if (run_size == 4) {
    for (size_t index = 0; index < count; ++index) std::memcpy(to + 4 * index, from + offsets[index] * unit, 4);
    return;
  }
  for (size_t index = 0; index < count; ++index)
    copy_run(from + offsets[index] * unit, to + index * run_size, run_size);
}

void scatter_runs(const std::byte* from, const uint32_t* offsets, size_t unit, size_t count, size_t run_size,
                  std::byte* to) {
  for (size_t index = 0; index < count; ++index)
    copy_run(from + index * run_size, to + offsets[index] * unit, run_size);
}

}  // namespace tenrec::kernels
