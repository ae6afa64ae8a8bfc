#pragma once

#include <cstdint>

namespace tenrec {

// Takes queries [B, T, Hq, Dk], keys [B, T, H, Dk] and values [B, T, H, Dv], and optionally a state [B, H, Dk, Dv], a
// decay [B, T, H, Dk or 1] and a beta [B, T, H or 1]. The result is [B, T, Hq, Dv]. The decay is a factor, not its
// logarithm. The importer sees to it that Hq is a multiple of H, and that each operand with an axis of heads has four
// axes.
struct LinearAttention {
  enum Input : uint8_t { kQueries, kKeys, kValues, kState, kDecay, kBeta };
  enum Output : uint8_t { kResult, kNextState };
};

}  // namespace tenrec
