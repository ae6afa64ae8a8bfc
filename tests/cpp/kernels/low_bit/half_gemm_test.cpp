#include "kernels/low_bit/half_gemm.h"

#include "kernels/product_checks.h"
#include "tensor/narrow_float.h"

namespace tenrec::kernels::products {
namespace {

constexpr ElementType kHalf = ElementType::Float16;
constexpr uint16_t kNan = 0x7E00;

std::vector<uint16_t> with_slack(size_t count) { return std::vector<uint16_t>(count + kBufferSlack / 2, kNan); }

// The product's scale undoes the sizes of the input and of the weights.
void check_product(size_t rows, size_t depth, size_t columns, float size = 1, float weight_size = 1) {
  static size_t variant = 0;
  INFO(rows, " x ", depth, " x ", columns, "; variant ", variant);
  std::vector<float> a = quarters(rows * depth);
  const std::vector<float> b = quarters(columns * depth);
  std::vector<uint16_t> halves = with_slack(columns * depth);
  for (size_t i = 0; i < columns * depth; ++i) halves[i] = encode_narrow_float(kHalf, b[i] * weight_size, false);
  Result result(rows, columns, variant++);
  for (size_t at = 0; at < rows * columns; ++at) {
    double sum = 0;
    for (size_t k = 0; k < depth; ++k) sum += a[at / columns * depth + k] * b[at % columns * depth + k];
    result.expect(at / columns, at % columns, sum);
  }
  for (float& value : a) value *= size;
  const HalfGemm product{rows,
                         a.data(),
                         {depth, columns, halves.data(), normalize_halves(halves.data(), columns * depth)},
                         1 / (size * weight_size),
                         result.data(),
                         result.stride,
                         result.epilogue};
  std::vector<float> scratch = poisoned(scratch_size(product));
  half_gemm(product, scratch.data());
  result.check();
  CHECK(std::isnan(scratch[scratch_size(product)]));
}

TEST_CASE("a product with float16 weights is right for every tail") {
  for (const size_t rows : {1, 3, 4, 9}) {
    for (const size_t depth : {1, 4, 7, 8, 21}) {
      for (const size_t columns : {1, 2, 5, 16, 49, 110}) check_product(rows, depth, columns);
    }
  }
  with_three_threads([] {
    for (const size_t rows : {1, 9}) check_product(rows, 900, 700);
  });
}

TEST_CASE("a product with float16 weights takes inputs and weights of any size") {
  for (const size_t rows : {3, 9}) {
    for (const float size : {0x1p-90F, 0x1p-20F, 0x1p100F}) {
      for (const float weight_size : {0x1p-22F, 1.0F, 0x1p14F}) check_product(rows, 19, 7, size, weight_size);
    }
  }
}

TEST_CASE("every finite half widens exactly, however far it was scaled") {
  for (const uint16_t largest : {0x0001, 0x3C00, 0x5FFF, 0x7BFF}) {
    const size_t count = 2 * (size_t{largest} + 1);
    const auto code = [](size_t index) { return static_cast<uint16_t>(index / 2 + index % 2 * 0x8000); };
    std::vector<uint16_t> halves = with_slack(count);
    std::vector<float> expected;
    for (size_t i = 0; i < count; ++i) expected.push_back(decode_narrow_float(kHalf, halves[i] = code(i)));
    std::vector<float> widened(count);
    widen_halves({.halves = halves.data(), .shift = normalize_halves(halves.data(), count)}, 0, count, widened.data());
    CHECK(widened == expected);
  }
  uint16_t infinity = 0xFC00;
  CHECK(normalize_halves(&infinity, 1) == -1);
}

}  // namespace
}  // namespace tenrec::kernels::products
