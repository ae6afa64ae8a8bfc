#include "kernels/gemm.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "base/buffer.h"
#include "kernels/simd.h"

// Sets large matrix products beside a bare register tile, whose operands never leave the first-level cache. The two
// take turns, so that whatever else the machine is doing slows both alike.
namespace tenrec::kernels {
namespace {

// The fastest tiles on x86.
constexpr size_t kTileRows = kFusedMultiplyAdd ? 3 : 2;
constexpr size_t kTileVectors = kFusedMultiplyAdd ? 3 : 4;
constexpr size_t kTileDepth = 384;

[[gnu::noinline]] void bare_tile(const float* a, const float* b, float* c) {
  F32x4 sums[kTileRows][kTileVectors] = {};
  for (const float* end = a + kTileDepth; a != end; advance(a, 1), advance(b, kTileVectors * kLanes)) {
    TENREC_UNROLL for (size_t r = 0; r < kTileRows; ++r) {
      TENREC_UNROLL for (size_t v = 0; v < kTileVectors; ++v) {
        sums[r][v] = multiply_add(splat(a[r * kTileDepth]), load(b + v * kLanes), sums[r][v]);
      }
    }
  }
  std::memcpy(c, sums, sizeof sums);
}

std::vector<float> filled(size_t count) { return std::vector<float>(count + kBufferSlack / sizeof(float), 0.5F); }

double nanoseconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void compare(size_t rows, size_t depth, size_t columns) {
  constexpr int kRounds = 21;
  const std::vector<float> a = filled(rows * depth);
  const std::vector<float> b = filled(packed_size(depth, columns));
  std::vector<float> c = filled(rows * columns);
  const Gemm product{.rows = rows,
                     .columns = columns,
                     .depth = depth,
                     .a = a.data(),
                     .a_stride = depth,
                     .packed_b = b.data(),
                     .c = c.data(),
                     .c_stride = columns};
  const uint64_t products = uint64_t{rows} * depth * columns;
  const uint64_t tiles = products / (kTileRows * kTileVectors * kLanes * kTileDepth);

  std::vector<double> tile_times;
  std::vector<double> gemm_times;
  for (int round = 0; round < kRounds; ++round) {
    tile_times.push_back(nanoseconds_of([&] {
      for (uint64_t tile = 0; tile < tiles; ++tile) bare_tile(a.data(), b.data(), opaque(c.data()));
    }));
    gemm_times.push_back(nanoseconds_of([&] { gemm(product); }));
  }
  const double tile_rate = 2 * static_cast<double>(products) / median(tile_times);
  const double gemm_rate = 2 * static_cast<double>(products) / median(gemm_times);
  std::printf("%5zu x %4zu x %4zu %10.1f %10.1f %7.0f%%\n", rows, depth, columns, tile_rate, gemm_rate,
              100 * gemm_rate / tile_rate);
}

}  // namespace
}  // namespace tenrec::kernels

int main() {
  using tenrec::kernels::compare;
  std::printf("%-19s %10s %10s %8s\n", tenrec::kernels::kFusedMultiplyAdd ? "relaxed, GFLOP/s" : "SIMD128, GFLOP/s",
              "bare tile", "gemm", "share");
  compare(128, 384, 1536);
  compare(128, 1536, 384);
  compare(1500, 384, 384);
  compare(1024, 1024, 1024);
}
