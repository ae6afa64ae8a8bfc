#include "kernels/low_bit/low_bit_gemm.h"

#include <numeric>

#include "kernels/padded.h"

namespace tenrec::kernels {
namespace {

using padded::Padded;
using padded::random_values;

enum class ZeroPoints : uint8_t { Usual, Codes, Floats };

// Random weights as a file has them, and packed.
class Weights {
 public:
  Weights(const LowBitMatrix& shape, ZeroPoints kind, bool scatters_blocks = false)
      : matrix(shape),
        kind_(kind),
        codes_(random_values<uint8_t>(shape.columns * shape.words() * 4, 0, 255)),
        scales_(random_values(shape.columns * shape.blocks(), -4, 4, 0.25F)),
        zero_codes_(random_values<uint8_t>(shape.columns * shape.blocks(), 0, 255)),
        zero_floats_(random_values(shape.columns * shape.blocks(), 0, 7, 0.5F)),
        packed_zero_codes_(shape.groups() * kLowBitGroup * shape.blocks()),
        block_indices_(random_values<int32_t>(shape.depth, 0, static_cast<int>(shape.blocks()) - 1)) {
    repack();
    if (scatters_blocks) matrix.block_indices = block_indices_.data();
  }

  void fill_codes(uint8_t byte) {
    std::fill_n(codes_.data(), codes_.size(), byte);
    repack();
  }

  double at(size_t k, size_t column) {
    const size_t block = matrix.block_indices != nullptr ? block_indices_[k] : k / matrix.block_size;
    double zero_point = matrix.usual_zero_point();
    if (kind_ == ZeroPoints::Floats) zero_point = zero_floats_[column * matrix.blocks() + block];
    if (kind_ == ZeroPoints::Codes)
      zero_point = code(&zero_codes_[column * divide_up(matrix.blocks() * matrix.bits, 8)], block);
    return (code(&codes_[column * matrix.words() * 4], k) - zero_point) * scales_[column * matrix.blocks() + block];
  }

  LowBitMatrix matrix;

 private:
  int code(const uint8_t* bytes, size_t index) const {
    return bytes[index * matrix.bits / 8] >> index * matrix.bits % 8 & ((1 << matrix.bits) - 1);
  }

  std::byte* pack(const std::byte* from, size_t length) {
    Padded<uint32_t> spare(kLowBitGroup * length);
    Padded<uint32_t>& packed = packed_.emplace_back(matrix.groups() * kLowBitGroup * length);
    interleave_columns(from, matrix.columns, length, packed.bytes(), spare.bytes());
    spare.values();
    packed.values();
    return packed.bytes();
  }

  void repack() {
    matrix.codes = reinterpret_cast<uint32_t*>(pack(codes_.bytes(), matrix.words()));
    matrix.scales = reinterpret_cast<float*>(pack(scales_.bytes(), matrix.blocks()));
    if (kind_ == ZeroPoints::Floats)
      matrix.float_zero_points = reinterpret_cast<float*>(pack(zero_floats_.bytes(), matrix.blocks()));
    if (kind_ != ZeroPoints::Codes) return;
    interleave_zero_points(matrix, zero_codes_.data(), packed_zero_codes_.data());
    packed_zero_codes_.values();
    matrix.zero_points = packed_zero_codes_.data();
  }

  ZeroPoints kind_;
  Padded<uint8_t> codes_;
  Padded<float> scales_;
  Padded<uint8_t> zero_codes_;
  Padded<float> zero_floats_;
  Padded<uint8_t> packed_zero_codes_;
  Padded<int32_t> block_indices_;
  std::vector<Padded<uint32_t>> packed_;
};

Padded<float> activations(size_t count) { return random_values(count, -1000003, 1000003, 1 / 1000003.0F); }

void run(const LowBitGemm& product) {
  Padded<uint8_t> scratch(scratch_size(product));
  low_bit_gemm(product, scratch.bytes());
  scratch.values();
}

std::vector<float> multiply(Padded<float>& a, const LowBitMatrix& b, bool allows_int8) {
  const size_t rows = a.size() / b.depth;
  Padded<float> c(rows * b.columns);
  run({.rows = rows, .a = a.data(), .b = b, .allows_int8 = allows_int8, .c = c.data(), .c_stride = b.columns});
  return c.values();
}

std::vector<double> rounded_to_int8(const float* row, const LowBitMatrix& b) {
  std::vector<double> rounded(b.depth);
  for (size_t first = 0; first < b.depth; first += b.block_size) {
    const size_t end = std::min(first + b.block_size, b.depth);
    float peak = 0;
    for (size_t k = first; k < end; ++k) peak = std::max(peak, std::abs(row[k]));
    for (size_t k = first; k < end && peak > 0; ++k)
      rounded[k] = std::nearbyint(row[k] * (127 / peak)) * (peak / 127.0);
  }
  return rounded;
}

void check_product(Weights& weights, Padded<float>& a, size_t rows, bool allows_int8, size_t variant = 0) {
  const LowBitMatrix& b = weights.matrix;
  INFO(rows, " x ", b.depth, " x ", b.columns, ", ", b.bits, " bits by ", b.block_size, ", int8 ", allows_int8);
  products::Result result(rows, b.columns, variant);
  double largest_sum = 1;
  for (size_t row = 0; row < rows; ++row) {
    const float* given = a.data() + row * b.depth;
    const std::vector<double> left = allows_int8 && b.block_indices == nullptr
                                         ? rounded_to_int8(given, b)
                                         : std::vector<double>(given, given + b.depth);
    for (size_t column = 0; column < b.columns; ++column) {
      double sum = 0;
      double magnitudes = 4;
      for (size_t k = 0; k < b.depth; ++k) {
        sum += left[k] * weights.at(k, column);
        magnitudes += std::abs(left[k]) * (std::abs(weights.at(k, column)) + b.usual_zero_point() / 4.0);
      }
      result.expect(row, column, sum);
      largest_sum = std::max(largest_sum, magnitudes);
    }
  }
  products::with_each_register_file([&] {
    run({rows, a.data(), b, allows_int8, result.data(), result.stride, result.epilogue});
    result.check(static_cast<float>(largest_sum * 4e-7));
  });
}

TEST_CASE("a low-bit product is as close as floats allow, for all widths, blocks, tails and zero points") {
  size_t variant = 0;
  for (const size_t bits : {2, 4, 8}) {
    for (const size_t block_size : {16, 32, 64, 128}) {
      for (const size_t depth : {0, 1, 15, 32, 49, 131}) {
        for (const size_t columns : {1, 2, 7, 8, 20, 50, 66}) {
          for (const size_t rows : {0, 1, 2, 4, 14}) {
            ++variant;
            Weights weights({depth, columns, bits, block_size}, static_cast<ZeroPoints>(variant / 11 % 3),
                            variant % 13 == 0);
            Padded<float> a = activations(rows * depth);
            for (const bool allows_int8 : {false, true}) check_product(weights, a, rows, allows_int8, variant);
          }
        }
      }
    }
  }
}

TEST_CASE("the largest codes and digits don't overflow a low-bit product's sums") {
  for (const size_t bits : {2, 4, 8}) {
    Weights weights({256, 8, bits, 128}, ZeroPoints::Usual);
    for (const uint8_t byte : {0x00, 0xFF}) {
      weights.fill_codes(byte);
      for (const int sign : {-1, 1}) {
        Padded<float> a = random_values(256, sign, sign);
        for (const bool allows_int8 : {false, true}) check_product(weights, a, 1, allows_int8);
      }
    }
  }
}

TEST_CASE("activations that have no digits go through a low-bit product as floats") {
  Weights weights({32, 8, 4, 32}, ZeroPoints::Usual);
  for (const float odd : {INFINITY, NAN, 0x1p-125F, 0.0F}) {
    Padded<float> a = random_values(32, 0, 0);
    a[5] = odd;
    std::vector<double> expected;
    for (size_t column = 0; column < 8; ++column) expected.push_back(odd * weights.at(5, column));
    for (const bool allows_int8 : {false, true})
      padded::check_close(multiply(a, weights.matrix, allows_int8), expected);
  }
}

TEST_CASE("columns can be interleaved in place") {
  std::vector<uint32_t> words(2 * kLowBitGroup * 3);
  std::iota(words.begin(), words.end(), 0);
  Padded<uint32_t> spare(kLowBitGroup * 3);
  auto* bytes = reinterpret_cast<std::byte*>(words.data());
  interleave_columns(bytes, 2 * kLowBitGroup, 3, bytes, spare.bytes());
  for (size_t at = 0; at < words.size(); ++at) CHECK(words[at] == (at / 24 * 8 + at % 8) * 3 + at % 24 / 8);
}

TEST_CASE("a low-bit product is the same on several threads") {
  Weights weights({512, 700, 4, 32}, ZeroPoints::Codes);
  for (const size_t rows : {1, 100}) {
    Padded<float> a = activations(rows * 512);
    for (const bool allows_int8 : {false, true})
      padded::check_same_on_threads([&] { return multiply(a, weights.matrix, allows_int8); });
  }
}

}  // namespace
}  // namespace tenrec::kernels
