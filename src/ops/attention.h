#pragma once

#include <array>

#include "graph/node.h"

namespace tenrec {

// Takes queries [B, H, Sq, D], keys [B, Hkv, Sk, D] and values [B, Hkv, Sk, Dv], and gives [B, H, Sq, Dv].
//
// The mask is added to the scaled scores, [B, H, Sq, Sk], and either may broadcast the other. A batch of one broadcasts
// too. The mask, the lengths (int64, [B]) and the sinks ([H]) are optional. kernels/attention/attention.h explains the
// last two, and the fields that have no comment here.
struct Attention {
  enum Input : uint8_t { kQueries, kKeys, kValues, kMask, kLengths, kSinks };

  static constexpr size_t kRank = 4;
  // Stands for the output where `layout` takes the slot of the queries, the keys or the values.
  static constexpr size_t kResult = 3;

  // How an operand is held: the places in memory of the axes above. The last stays.
  Ints layout(size_t operand) const;
  void set_layout(size_t operand, const Ints& layout);

  float scale = 1;
  float cap = 0;
  bool causal = false;
  size_t window = 0;
  bool zero_masked_rows = false;
  bool zero_nan_rows = false;
  bool mask_replaces = false;
  bool crops_mask = false;  // The mask may have any number of columns that covers the keys in use.
  std::array<std::array<uint8_t, kRank>, kResult + 1> layouts{{{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}}};
};
TENREC_FIELDS(Attention, scale, cap, causal, window, zero_masked_rows, zero_nan_rows, mask_replaces, crops_mask,
              layouts)

}  // namespace tenrec
