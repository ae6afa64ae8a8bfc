#include "kernels/recurrent/state_product.h"

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kPanelVectors = kStatePanelWidth / kLanes;
constexpr size_t kPairWidth = 2 * kStatePanelWidth;

// Below this many products, even asking for threads would be a noticeable share of the work.
constexpr uint64_t kFewestSharedProducts = 1 << 17;

template <size_t kRows, size_t kPanels>
TENREC_INLINE void multiply_tile(const StateProduct& product, size_t row, size_t column) {
  constexpr size_t kVectors = kPanels * kPanelVectors;
  static constexpr float kZeros[kPairWidth] = {};
  const float* bias = product.bias != nullptr ? product.bias + column : kZeros;
  const float* state[kRows];
  const float* weights[kPanels];
  F32x4 sums[kRows][kVectors];
  TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
    state[r] = product.state + (row + r) * product.state_stride;
    TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = load(bias + v * kLanes);
  }
  TENREC_UNROLL for (size_t p = 0; p < kPanels; ++p) {
    weights[p] = product.packed_weights + (column + p * kStatePanelWidth) * product.depth;
  }
  for (const float* const end = state[0] + product.depth; state[0] != end;) {
    TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const F32x4 factor = splat(*state[r]);
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = multiply_add(factor, load(weights[v / kPanelVectors] + v % kPanelVectors * kLanes), sums[r][v]);
      }
      advance(state[r], 1);
    }
    TENREC_UNROLL for (const float*& panel : weights) advance(panel, kStatePanelWidth);
  }
  float* result = product.result + row * product.result_stride + column;
  TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
    TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) store(result + v * kLanes, sums[r][v]);
    result += product.result_stride;
  }
}

// Eight sums hide the latency of a multiply-add: two rows of one panel, or one row of a pair of panels.
[[gnu::noinline]] void multiply_pairs(const StateProduct& product, size_t begin, size_t end, bool backwards) {
  // The compilers from before relaxed SIMD load all operands first, and then a pair spills on x86.
  const bool pair_fits = kFusedMultiplyAdd || register_file() == RegisterFile::Large;
  for (size_t taken = begin; taken < end; ++taken) {
    const size_t column = (backwards ? begin + end - 1 - taken : taken) * kPairWidth;
    const size_t panels = column + kStatePanelWidth < product.columns ? 2 : 1;
    for (size_t panel = 0; panel < panels; ++panel) {
      for (size_t row = 0; row + 1 < product.rows; row += 2)
        multiply_tile<2, 1>(product, row, column + panel * kStatePanelWidth);
    }
    if (product.rows % 2 == 0) continue;
    if (panels == 2 && pair_fits) {
      multiply_tile<1, 2>(product, product.rows - 1, column);
      continue;
    }
    for (size_t panel = 0; panel < panels; ++panel)
      multiply_tile<1, 1>(product, product.rows - 1, column + panel * kStatePanelWidth);
  }
}

}  // namespace

void multiply_state(const StateProduct& product, bool backwards) {
  const size_t pairs = divide_up(product.columns, kPairWidth);
  const uint64_t pair_products = uint64_t{product.rows} * product.depth * kPairWidth;
  if (pairs * pair_products < kFewestSharedProducts) return multiply_pairs(product, 0, pairs, backwards);
  parallel_for(pairs, pair_products / kProductsPerCycle,
               [&](size_t begin, size_t end, size_t) { multiply_pairs(product, begin, end, backwards); });
}

}  // namespace tenrec::kernels
