#include "kernels/gemm/gemm.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "base/buffer.h"
#include "kernels/integer/tiles.h"

// Sets large matrix products beside a bare register tile, whose operands never leave the first-level cache. The two
// take turns, so that whatever else the machine is doing slows both alike, and the best time of each counts.
namespace tenrec::kernels {
namespace {

// The fastest tiles on x86.
constexpr size_t kTileRows = kFusedMultiplyAdd ? 3 : 2;
constexpr size_t kTileVectors = kFusedMultiplyAdd ? 3 : 4;
constexpr size_t kTileDepth = 384;

void bare_tile(const float* a, const float* b, float* c) {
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

Buffer filled(size_t count) {
  Buffer buffer(count * sizeof(float));
  std::fill_n(buffer.as<float>(), count, 0.5F);
  return buffer;
}

double nanoseconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

void report(size_t rows, size_t depth, size_t columns, uint64_t products_per_tile, const auto& run_tile,
            const auto& run_product) {
  constexpr int kRounds = 21;
  const uint64_t products = uint64_t{rows} * depth * columns;
  const auto run_tiles = [&] {
    for (uint64_t i = 0; i < products / products_per_tile; ++i) run_tile();
  };
  double tile_time = INFINITY;
  double gemm_time = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    tile_time = std::min(tile_time, nanoseconds_of(run_tiles));
    gemm_time = std::min(gemm_time, nanoseconds_of(run_product));
  }
  const double tile_rate = 2 * static_cast<double>(products) / tile_time;
  const double gemm_rate = 2 * static_cast<double>(products) / gemm_time;
  std::printf("%5zu x %4zu x %4zu %10.1f %10.1f %7.0f%%\n", rows, depth, columns, tile_rate, gemm_rate,
              100 * gemm_rate / tile_rate);
}

void compare_floats(size_t rows, size_t depth, size_t columns) {
  const Buffer a = filled(rows * depth);
  const Buffer b = filled(packed_size(depth, columns));
  const Buffer c = filled(rows * columns);
  const Gemm product{.rows = rows,
                     .columns = columns,
                     .depth = depth,
                     .a = a.as<float>(),
                     .a_stride = depth,
                     .packed_b = b.as<float>(),
                     .c = c.as<float>(),
                     .c_stride = columns};
  // Through a pointer, or it would be inlined into a function that is never called again, and so never optimised.
  const auto tile = opaque(&bare_tile);
  report(
      rows, depth, columns, kTileRows * kTileVectors * kLanes * kTileDepth,
      [&] { tile(a.as<float>(), b.as<float>(), c.as<float>()); }, [&] { gemm(product); });
}

// From bytes to floats, as in a dynamically quantised model.
void compare_bytes(size_t rows, size_t depth, size_t columns) {
  const Convolution product{
      .group_inputs = depth, .group_outputs = columns, .axes = {{{.input = rows, .output = rows}}}};
  const IntegerPlan plan = plan_integer_convolution(product);
  const Buffer a = filled(rows * depth);
  const Buffer b = filled(IntegerPacking(product).bytes());
  const Buffer c = filled(rows * columns);
  const Buffer scratch(plan.scratch_bytes);
  const IntegerOperands operands{.x = a.data(),
                                 .packed = b.as<int8_t>(),
                                 .result = IntegerResult::Floats,
                                 .y = c.data(),
                                 .y_stride = columns,
                                 .scratch = scratch.data()};
  const int16_t* starts[kIntegerTileRows];
  for (size_t r = 0; r < kIntegerTileRows; ++r) starts[r] = a.as<int16_t>() + r * kTileDepth;
  const IntegerRows tile{.starts = starts,
                         .count = kIntegerTileRows,
                         .run_offsets = &Runs::kOnlyOffset,
                         .runs = 1,
                         .run_pairs = kTileDepth / 2};
  report(
      rows, depth, columns, kIntegerTileRows * kPanelColumns * kTileDepth,
      [&] { multiply_panel(tile, b.as<int16_t>(), c.as<uint32_t>()); }, [&] { plan.run(operands); });
}

// Reads four stretches side by side, which memory serves faster than one.
void read_through(const float* from, size_t stride, size_t count, float* to) {
  F32x4 sums[4] = {};
  for (const float* end = from + count; from != end; advance(from, 4 * kLanes)) {
    TENREC_UNROLL for (size_t s = 0; s < 4; ++s) {
      const float* line = from + s * stride;
      sums[s] += (load(line) + load(line + kLanes)) + (load(line + 2 * kLanes) + load(line + 3 * kLanes));
    }
  }
  std::memcpy(to, sums, sizeof sums);
}

// A decoder's token multiplies one row by weights that no cache holds.
void compare_with_memory(size_t depth, size_t columns) {
  const size_t count = depth * columns;
  const Buffer a = filled(depth);
  const Buffer b = filled(count);
  const Buffer c = filled(columns);
  const auto read = opaque(&read_through);
  size_t next = 0;
  std::printf("%s, %-10s %10s %10s %8s\n", kFusedMultiplyAdd ? "relaxed" : "SIMD128", "GFLOP/s", "reading", "gemm",
              "share");
  report(
      1, depth, columns, 4 * depth,
      [&] {
        read(b.as<float>() + next, count / 4, depth, c.as<float>());
        next = (next + depth) % (count / 4);
      },
      [&] {
        gemm({.rows = 1,
              .columns = columns,
              .depth = depth,
              .a = a.as<float>(),
              .packed_b = b.as<float>(),
              .c = c.as<float>()});
      });
}

void compare_all(const char* unit, void (*compare)(size_t rows, size_t depth, size_t columns)) {
  std::printf("%s, %-10s %10s %10s %8s\n", kFusedMultiplyAdd ? "relaxed" : "SIMD128", unit, "bare tile", "gemm",
              "share");
  compare(128, 384, 1536);
  compare(128, 1536, 384);
  compare(1500, 384, 384);
  compare(1024, 1024, 1024);
}

}  // namespace
}  // namespace tenrec::kernels

int main() {
  using namespace tenrec::kernels;
  compare_all("GFLOP/s", compare_floats);
  compare_all("int8 GOP/s", compare_bytes);
  compare_with_memory(768, 96000);
}
