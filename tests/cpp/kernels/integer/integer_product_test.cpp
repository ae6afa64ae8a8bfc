#include "kernels/integer/integer_product.h"

#include <numeric>

#include "kernels/integer/long_winograd.h"
#include "kernels/integer/quads.h"
#include "kernels/integer/winograd.h"
#include "kernels/padded.h"

namespace tenrec::kernels {
namespace {

using padded::Padded;
using padded::random_values;

struct Bytes {
  Bytes(size_t count, bool is_signed, size_t parameters, bool has_zero_points = true)
      : values(random_values<uint8_t>(count, 0, 255)),
        zero_points(random_values<uint8_t>(parameters, 0, 255)),
        scales(random_values<float>(parameters, 1, 8, 1.0F / 64)),
        meaning{is_signed,
                {has_zero_points ? zero_points.bytes() : nullptr, has_zero_points && parameters > 1},
                {scales.data(), parameters > 1}} {}

  int number(std::byte stored) const {
    return meaning.is_signed ? static_cast<int8_t>(stored) : static_cast<uint8_t>(stored);
  }
  int zero_point(size_t parameter) const { return number(meaning.zero_points.at(parameter, {})); }
  int centred(size_t index, size_t parameter) { return number(values.bytes()[index]) - zero_point(parameter); }

  Padded<uint8_t> values;
  Padded<uint8_t> zero_points;
  Padded<float> scales;
  ByteMeaning meaning;
};

struct Along {
  size_t input;
  size_t taps = 1;
  size_t stride = 1;
  size_t dilation = 1;
  size_t before = 0;
  size_t after = 0;
};

Convolution convolution_of(size_t groups, size_t inputs, size_t outputs, const std::vector<Along>& axes) {
  Convolution convolution{.groups = groups, .group_inputs = inputs, .group_outputs = outputs};
  convolution.axes.resize(axes.size());
  for (size_t a = axes.size(), input_step = 1, output_step = 1; a-- > 0;) {
    const auto [input, taps, stride, dilation, before, after] = axes[a];
    const size_t output = (input + before + after - (taps - 1) * dilation - 1) / stride + 1;
    convolution.axes[a] = {{input, output, taps, stride, dilation, before, after}, input_step, output_step};
    input_step *= input;
    output_step *= output;
  }
  return convolution;
}

// A product of random operands. Successive ones go through the pairings and the kinds of parameters.
class Product {
 public:
  explicit Product(const Convolution& convolution)
      : convolution_(convolution),
        rows_(convolution.output_pixels()),
        columns_(convolution.output_channels()),
        x(convolution.axes[0].input * convolution.axes[0].input_step * convolution.input_channels(), variant_ % 2 == 0,
          convolution.axes.size() == 1 && variant_ % 3 == 0 ? rows_ : 1, variant_ % 7 != 0),
        weights(columns_ * convolution.group_inputs * convolution.taps(), variant_ % 4 < 2,
                variant_ % 5 < 3 ? columns_ : 1, variant_ % 11 != 0) {}

  // Halves most weights. As after training, a few pairs are then too large for the relaxed dot, and not most.
  Product& with_few_large_weights() {
    const uint8_t flip = weights.meaning.flip();
    for (size_t index = 0; index < weights.values.size(); ++index) {
      if (index % 23 != 0) weights.values[index] = static_cast<int8_t>(weights.values[index] ^ flip) / 2 ^ flip;
    }
    return *this;
  }

  void check_sums() {
    Padded<int32_t> bias = random_values<int32_t>(columns_, -1000, 1000);
    check<int32_t>({.integer_bias = bias.data()},
                   [&](size_t row, size_t column) { return static_cast<int32_t>(sum(row, column) + bias[column]); });
  }

  // Scales are so round that the results are the same in any order of operations.
  void check_epilogue(IntegerResult result, const Unary& activation, bool has_float_residual, bool has_byte_residual) {
    Padded<float> bias = random_values<float>(columns_);
    Padded<float> residual = random_values<float>(rows_ * columns_);
    Bytes byte_residual(rows_ * columns_, variant_ % 3 == 0, 1);
    Bytes y(0, variant_ % 8 < 4, 1);
    y.scales[0] = variant_ % 9 == 0 ? -2 : 2;
    const auto real = [&](size_t row, size_t column) {
      double value = static_cast<double>(sum(row, column)) * x.meaning.scale(row) * weights.meaning.scale(column);
      if (has_float_residual) value += residual[row * columns_ + column];
      if (has_byte_residual)
        value += byte_residual.centred(row * columns_ + column, 0) * double{byte_residual.scales[0]};
      return static_cast<float>(apply_unary(activation, value + bias[column]));
    };
    const IntegerOperands operands{.bias = bias.data(),
                                   .residual = has_float_residual ? residual.data() : nullptr,
                                   .byte_residual = has_byte_residual ? byte_residual.values.bytes() : nullptr,
                                   .residual_meaning = has_byte_residual ? byte_residual.meaning : ByteMeaning{},
                                   .activation = activation,
                                   .result = result,
                                   .y_meaning = y.meaning};
    if (result == IntegerResult::Floats) return check<float>(operands, real);
    const int lowest = y.meaning.is_signed ? -128 : 0;
    check<uint8_t>(operands, [&](size_t row, size_t column) {
      const int whole = static_cast<int>(std::nearbyint(real(row, column) / y.scales[0])) + y.zero_point(0);
      return static_cast<uint8_t>(std::clamp(whole, lowest, lowest + 255));
    });
  }

 private:
  // Weights are [outputs, inputs, taps], or for some matrix products [inputs, outputs].
  WeightLayout layout() const {
    const size_t taps = convolution_.taps();
    if (convolution_.axes.size() == 1 && variant_ % 13 < 7) return {.input_stride = columns_, .output_stride = 1};
    return {.group_stride = convolution_.group_outputs * convolution_.group_inputs * taps,
            .input_stride = taps,
            .output_stride = convolution_.group_inputs * taps};
  }

  int64_t sum(size_t row, size_t column) {
    const WeightLayout strides = layout();
    const size_t group = column / convolution_.group_outputs;
    const size_t filter = group * strides.group_stride + column % convolution_.group_outputs * strides.output_stride;
    int64_t total = 0;
    for (size_t tap = 0; tap < convolution_.taps(); ++tap) {
      size_t pixel = 0;
      bool is_inside = true;
      for (size_t a = convolution_.axes.size(), rest = tap; a-- > 0; rest /= convolution_.axes[a].taps) {
        const ConvolutionAxis& axis = convolution_.axes[a];
        const size_t position = axis.input_position(row / axis.output_step % axis.output, rest % axis.taps);
        is_inside = is_inside && position < axis.input;
        pixel += position * axis.input_step;
      }
      for (size_t input = 0; is_inside && input < convolution_.group_inputs; ++input) {
        total += x.centred((pixel * convolution_.groups + group) * convolution_.group_inputs + input, row) *
                 weights.centred(filter + input * strides.input_stride + tap, column);
      }
    }
    return total;
  }

  // Also that the gaps between rows are left alone.
  template <class T>
  void check(IntegerOperands operands, const auto& expected_at) {
    std::vector<size_t> taps(convolution_.taps());
    std::iota(taps.begin(), taps.end(), 0);
    WeightLayout with_taps = layout();
    with_taps.tap_offsets = taps;
    const IntegerPacking packing(convolution_);
    Padded<int8_t> packed(packing.bytes());
    packing.pack(weights.values.bytes(), weights.meaning.is_signed, with_taps, packed.data());

    const IntegerPlan plan = plan_integer_convolution(convolution_);
    Padded<std::byte> scratch(plan.scratch_bytes);
    operands.y_stride = columns_ + variant_ % 3;
    Padded<T> y = random_values<T>(rows_ * operands.y_stride, 0, 100);
    std::vector<T> expected = y.values();
    operands.x = x.values.bytes();
    operands.x_meaning = x.meaning;
    operands.packed = packed.data();
    operands.weight_meaning = weights.meaning;
    operands.y = y.bytes();
    operands.scratch = scratch.data();
    plan.run(operands);
    packed.values();
    scratch.values();

    for (size_t row = 0; row < rows_; ++row) {
      for (size_t column = 0; column < columns_; ++column) {
        expected[row * operands.y_stride + column] = expected_at(row, column);
      }
    }
    INFO(rows_, " rows, ", columns_, " columns, ", convolution_.group_inputs, " inputs, ", taps.size(), " taps");
    REQUIRE(y.values() == expected);
  }

  static inline size_t count_ = 0;

  size_t variant_ = count_++;
  Convolution convolution_;
  size_t rows_;
  size_t columns_;

 public:
  Bytes x;
  Bytes weights;
};

Convolution matrix_product(size_t rows, size_t depth, size_t columns) {
  return convolution_of(1, depth, columns, {{rows}});
}

constexpr Along kSame{.input = 7, .taps = 3, .before = 1, .after = 1};

TEST_CASE("integer matrix products are exact for every tail") {
  for (const size_t rows : {1, 2, 3, 4, 5, 7, 129}) {
    for (const size_t depth : {0, 1, 2, 3, 16, 17, 34}) {
      for (const size_t columns : {1, 2, 7, 8, 9, 24, 33, 64, 65, 150}) {
        Product(matrix_product(rows, depth, columns)).check_sums();
      }
    }
  }
  for (const size_t rows : {1, 3}) Product(matrix_product(rows, 4, 9001)).check_sums();
}

TEST_CASE("products by the four-byte dot are exact, whether it reads bytes as unsigned or as signed") {
  const RegisterFile host = register_file();
  for (const RegisterFile file : {RegisterFile::Small, RegisterFile::Large}) {
    force_register_file(file);
    for (const size_t rows : {8, 9, 10, 11, 133}) {
      for (const size_t depth : {32, 33, 34, 35, 47, 100}) {
        for (const size_t columns : {1, 8, 9, 70}) {
          REQUIRE(suits_integer_quads(matrix_product(rows, depth, columns)));
          Product(matrix_product(rows, depth, columns)).with_few_large_weights().check_sums();
          Product(matrix_product(rows, depth, columns)).check_sums();
        }
      }
    }
    Product(convolution_of(1, 40, 9, {{2}, {3}, {5}}))
        .with_few_large_weights()
        .check_epilogue(IntegerResult::Floats, {}, true, false);
  }
  force_register_file(host);
}

TEST_CASE("integer convolutions are exact for every stride, dilation and padding") {
  constexpr Along kAxes[] = {{1},   {5}, {6, 1, 2}, kSame, {6, 3, 2, 1, 0, 1}, {7, 2, 1, 3, 4, 2}, {2, 5, 3, 1, 6, 7},
                             {3, 3}};
  constexpr size_t kChannels[][3] = {{1, 1, 1}, {1, 3, 9}, {1, 8, 16}, {2, 3, 5},
                                     {3, 2, 9}, {3, 1, 2}, {5, 1, 1},  {73, 1, 1}};
  for (const auto [groups, inputs, outputs] : kChannels) {
    for (const Along& last : kAxes) {
      Product(convolution_of(groups, inputs, outputs, {{1}, last})).check_sums();
      for (const Along& first : kAxes)
        Product(convolution_of(groups, inputs, outputs, {{2}, first, last})).check_sums();
      Product(convolution_of(groups, inputs, outputs, {{1}, {3, 2}, kSame, last})).check_sums();
    }
  }
}

TEST_CASE("3x3 integer convolutions stay exact where Winograd's method serves them") {
  for (const size_t height : {6, 7, 13}) {
    for (const size_t width : {7, 8, 17}) {
      for (const size_t pad : {0, 1, 3}) {
        const Convolution convolution = convolution_of(
            1, 16 + height % 2 * 8, width * 9, {{1 + pad % 2}, {height, 3, 1, 1, pad, 2}, {width, 3, 1, 1, 1, pad}});
        REQUIRE(suits_integer_winograd(convolution));
        Product(convolution).check_sums();
      }
    }
  }
}

TEST_CASE("long integer filters stay exact where Winograd's method serves them") {
  for (const size_t taps : {3, 4, 7, 11}) {
    for (const size_t dilation : {1, 3, 5}) {
      const size_t pad = taps / 2 * dilation;
      for (const Convolution& convolution :
           {convolution_of(1, 34, 70, {{1}, {290 + taps, taps, 1, dilation, pad, pad}}),
            convolution_of(1, 32, 33, {{2}, {3, 2}, {61 + 2 * pad, taps, 1, dilation, 0, 1}})}) {
        REQUIRE(suits_long_winograd(convolution));
        Product(convolution).check_sums();
      }
    }
  }
}

TEST_CASE("extreme bytes never saturate, however deep the sum") {
  for (int round = 0; round < 8; ++round) {
    for (const Convolution& convolution :
         {matrix_product(1, 33000, 9), matrix_product(5, 33000, 9), matrix_product(9, 33000, 9),
          convolution_of(1, 912, 16, {{1}, kSame, kSame}), convolution_of(1, 920, 16, {{1}, kSame, kSame}),
          convolution_of(1, 1376, 32, {{1}, {50, 3}}), convolution_of(1, 1378, 32, {{1}, {50, 3}})}) {
      Product product(convolution);
      for (Bytes* operand : {&product.x, &product.weights}) {
        const bool is_high = operand == &product.x || round % 2 == 0;
        const uint8_t value = (is_high ? 0x7F : 0x80) ^ operand->meaning.flip();
        std::fill_n(operand->values.data(), operand->values.size(), value);
        std::fill_n(operand->zero_points.data(), operand->zero_points.size(), static_cast<uint8_t>(~value));
      }
      product.check_sums();
    }
  }
}

TEST_CASE("sums are scaled, added to, activated and requantised") {
  constexpr Unary kActivations[] = {{}, {UnaryOp::Clip, -8, 101}, {UnaryOp::LeakyRelu, 0.5F}};
  for (const IntegerResult result : {IntegerResult::Floats, IntegerResult::Bytes}) {
    for (const Unary& activation : kActivations) {
      for (const int residual : {0, 1, 2}) {
        for (const size_t columns : {1, 4, 7, 8, 13, 16, 27, 70}) {
          for (const Convolution& convolution : {matrix_product(2, 2, columns), matrix_product(131, 3, columns),
                                                 convolution_of(columns, 1, 1, {{1}, kSame})}) {
            Product(convolution).check_epilogue(result, activation, residual == 1, residual == 2);
          }
        }
      }
    }
  }
}

TEST_CASE("threads share integer products") {
  products::with_three_threads([] {
    Product(matrix_product(1, 1024, 2000)).check_sums();
    Product(matrix_product(300, 700, 70)).check_sums();
    Product(convolution_of(1, 16, 24, {{2}, {30, 3, 1, 1, 1, 1}, {31, 3, 1, 1, 1, 1}})).check_sums();
    Product(convolution_of(96, 1, 1, {{1}, {60, 3, 1, 1, 1, 1}, {61, 3, 2, 1, 1, 1}})).check_sums();
  });
}

}  // namespace
}  // namespace tenrec::kernels
