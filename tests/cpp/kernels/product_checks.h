#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>
#include <vector>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/gemm/gemm.h"

// What the tests of matrix products, convolutions and attention share.
namespace tenrec::kernels::products {

// NaNs with slack, so that reading an unwritten or outside value spoils the result.
inline std::vector<float> poisoned(size_t count) {
  return std::vector<float>(count + kBufferSlack / sizeof(float), NAN);
}

// Small multiples of a quarter, whose sums of products are exact in any order.
inline std::vector<float> quarters(size_t count) {
  static std::minstd_rand random;
  std::vector<float> values = poisoned(count);
  std::generate_n(values.begin(), count, [] { return static_cast<float>(random() % 17) / 4 - 2; });
  return values;
}

// A result with gaps between its rows, and one of several epilogues.
class Result {
 public:
  Result(size_t rows, size_t columns, size_t variant)
      : stride(columns + variant % 2 * 3),
        columns_(columns),
        bias_(quarters(columns)),
        slopes_(quarters(columns)),
        residual_(quarters(rows * (columns + 1))),
        values_(rows * stride + 2 * kMargin, kUntouched),
        expected_(values_) {
    constexpr Unary kActivations[] = {
        {}, {UnaryOp::Clip, -1, 3}, {UnaryOp::LeakyRelu, 0.5F}, {UnaryOp::HardSwish, 0.25F, 0.5F}, {UnaryOp::Abs}};
    epilogue = {.bias = variant % 5 < 3 ? bias_.data() : nullptr,
                .residual = variant % 7 < 3 ? residual_.data() : nullptr,
                .residual_stride = columns + 1,
                .activation = kActivations[variant / 3 % std::size(kActivations)]};
  }

  // For the kernels that can take them.
  void give_slopes() {
    if (epilogue.activation.op == UnaryOp::LeakyRelu) epilogue.slopes = slopes_.data();
  }

  float* data() { return values_.data() + kMargin; }

  void expect(size_t row, size_t column, double product) {
    auto value = static_cast<float>(product);
    if (epilogue.bias != nullptr) value += bias_[column];
    if (epilogue.residual != nullptr) value += residual_[row * (columns_ + 1) + column];
    if (epilogue.activation.op == UnaryOp::Clip) value = std::clamp(value, -1.0F, 3.0F);
    if (epilogue.activation.op == UnaryOp::LeakyRelu && value < 0)
      value *= epilogue.slopes != nullptr ? slopes_[column] : 0.5F;
    if (epilogue.activation.op == UnaryOp::HardSwish) value *= std::clamp(value / 4 + 0.5F, 0.0F, 1.0F);
    if (epilogue.activation.op == UnaryOp::Abs) value = std::abs(value);
    expected_[kMargin + row * stride + column] = value;
  }

  // Also that nothing was written in the gaps or the margins.
  void check(float tolerance = 0) const {
    const auto close = [&](float a, float b) { return std::abs(a - b) <= tolerance; };
    const auto [value, expected] = std::mismatch(values_.begin(), values_.end(), expected_.begin(), close);
    if (value != values_.end()) FAIL("float ", value - values_.begin() - kMargin, " is ", *value, ", not ", *expected);
    CHECK(value == values_.end());
  }

  size_t stride;
  Epilogue epilogue;

 private:
  static constexpr size_t kMargin = 16;
  static constexpr float kUntouched = -12345;

  size_t columns_;
  std::vector<float> bias_;
  std::vector<float> slopes_;
  std::vector<float> residual_;
  std::vector<float> values_;
  std::vector<float> expected_;
};

template <class Body>
void with_each_register_file(const Body& body) {
  const RegisterFile host = register_file();
  for (const RegisterFile file : {RegisterFile::Small, RegisterFile::Large}) {
    force_register_file(file);
    body();
  }
  force_register_file(host);
}

template <class Body>
void with_three_threads(const Body& body) {
  struct Workers {
    ~Workers() {
      stop_pool();
      for (std::thread& thread : threads) thread.join();
      set_thread_count(1);
    }
    std::thread threads[2];
  };
  set_thread_count(3);
  const Workers workers{{std::thread(serve_pool, 1), std::thread(serve_pool, 2)}};
  body();
}

}  // namespace tenrec::kernels::products
