#pragma once

#include <string_view>

#include "graph/attributes.h"

// Attention(q [B, H, Sq, D], k [B, Hkv, Sk, D], v [B, Hkv, Sk, Dv], mask?, lengths?, sinks?) -> [B, H, Sq, Dv].
//
// The mask is added to the scaled scores, [B, H, Sq, Sk], and either may broadcast the other. A batch of one broadcasts
// too. With `crop_mask`, the mask may have any number of columns that covers the keys in use. `lengths` (int64, [B])
// and `sinks` ([H]), and the attributes `scale`, `cap`, `causal`, `window`, `zero_masked_rows`, `zero_nan_rows` and
// `mask_replaces`, are as in kernels/attention/attention.h.
namespace tenrec {

struct AttentionSlot {
  enum : uint8_t { kQueries, kKeys, kValues, kMask, kLengths, kSinks };
};

// The attributes that say how q, k, v and the result are held: the places in memory of the axes above. The last stays.
constexpr std::string_view kAttentionLayouts[] = {"q_axes", "k_axes", "v_axes", "y_axes"};
constexpr size_t kAttentionResult = 3;

Ints attention_layout(const Attributes& attributes, size_t operand);

}  // namespace tenrec
