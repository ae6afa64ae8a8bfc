#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "kernels/integer/tiles.h"

namespace tenrec::kernels {
namespace {

// Packs the pairs of rows [first, last) of the whole panels of a row-major matrix.
[[gnu::noinline]] void pack_row_pairs(const std::byte* matrix, size_t row_stride, size_t first, size_t last,
                                      size_t columns, uint8_t flip, size_t panel_bytes, int8_t* packed) {
  for (size_t column = 0; column < columns; column += kPanelColumns, packed += panel_bytes) {
    for (size_t row = first; row < last; row += 2) {
      const std::byte* from = matrix + row * row_stride + column;
      const I8x16 pairs = __builtin_shufflevector(load_as<I8x16>(from), load_as<I8x16>(from + row_stride), 0, 16, 1, 17,
                                                  2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      store_as(packed + row * kPanelColumns, pairs ^ static_cast<int8_t>(flip));
    }
  }
}

// Packs `count` weights of the column whose first is at `to`, from depth `first` on.
[[gnu::noinline]] void pack_column(const std::byte* from, size_t stride, size_t first, size_t count, uint8_t flip,
                                   int8_t* to) {
  for (size_t depth = first; depth < first + count; ++depth, from += stride) {
    to[depth / 2 * kPairValues + depth % 2] = static_cast<int8_t>(static_cast<uint8_t>(*from) ^ flip);
  }
}

}  // namespace

void IntegerPacking::pack(const std::byte* weights, bool is_signed, const WeightLayout& layout, int8_t* packed) const {
  if (group_bytes == 0) return;
  const uint8_t flip = ByteMeaning{.is_signed = is_signed}.flip();
  const size_t column_stride = is_depthwise ? layout.group_stride : layout.output_stride;
  const size_t taps = layout.tap_offsets.size();
  if (columns % kPanelColumns != 0 || run_length % 2 != 0) std::memset(packed, 0, bytes());
  for (size_t group = 0; group < groups; ++group, weights += layout.group_stride, packed += group_bytes) {
    size_t done = 0;
    if (taps == 1 && column_stride == 1 && inputs % 2 == 0) {
      constexpr size_t kCachedRows = 16;
      done = columns / kPanelColumns * kPanelColumns;
      for (size_t row = 0; row < inputs; row += kCachedRows) {
        pack_row_pairs(weights, layout.input_stride, row, std::min(inputs, row + kCachedRows), done, flip, panel_bytes,
                       packed);
      }
    }
    for (size_t column = done; column < columns; ++column) {
      for (size_t tap = 0; tap < taps; ++tap) {
        pack_column(weights + column * column_stride + layout.tap_offsets[tap], layout.input_stride,
                    tap / run_taps * round_up(run_length, 2) + tap % run_taps * inputs, inputs, flip,
                    packed + column / kPanelColumns * panel_bytes + column % kPanelColumns * 2);
      }
    }
  }
}

}  // namespace tenrec::kernels
