// The loops of blend.ts in SIMD, as a WebAssembly module of its own. They round wherever those do, and give the same
// bits.
#include <cstdint>

#include <wasm_simd128.h>

// A pixel's four channels.
using Floats = float __attribute__((vector_size(16)));

namespace {

// The same in double precision. The compiler's own conversions would go a lane at a time.
struct Doubles {
  __f64x2 low;
  __f64x2 high;
};

v128_t high_half(v128_t pixel) { return wasm_i64x2_shuffle(pixel, pixel, 1, 1); }

Doubles widened(const Floats* pixel) {
  const auto half = [pixel](int first) {
    return wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(reinterpret_cast<const float*>(pixel) + first));
  };
  return {half(0), half(2)};
}

Floats narrowed(Doubles pixel) {
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(pixel.low), wasm_f32x4_demote_f64x2_zero(pixel.high), 0, 2);
}

}  // namespace

extern "C" {

[[clang::export_name("addRow")]] void add_row(Floats* sums, const uint32_t* pixels, int count, double weight) {
  for (const uint32_t* end = pixels + count; pixels != end; ++pixels, ++sums) {
    v128_t channels = wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(pixels)));
    // LLVM would otherwise convert them as unsigned, which takes x86 four instructions.
    asm("" : "+r"(channels));
    const Doubles pixel{wasm_f64x2_convert_low_i32x4(channels), wasm_f64x2_convert_low_i32x4(high_half(channels))};
    const Doubles sum = widened(sums);
    *sums = narrowed({sum.low + weight * pixel.low, sum.high + weight * pixel.high});
  }
}

// `spans` has the first source pixel and the number of weights, for each of the line's pixels.
[[clang::export_name("blendColumns")]] void blend_columns(Floats* line, const Floats* sums, int count,
                                                          const int32_t* spans, const double* weights) {
  for (const Floats* end = line + count; line != end; ++line, spans += 2) {
    Doubles sum{};
    const Floats* source = sums + spans[0];
    for (const double* last = weights + spans[1]; weights != last; ++weights, ++source) {
      const Doubles pixel = widened(source);
      sum = {sum.low + *weights * pixel.low, sum.high + *weights * pixel.high};
    }
    *line = narrowed(sum);
  }
}
}
