#include "kernels/elementwise/unary.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace tenrec::kernels {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr size_t kSlack = 16;

std::vector<Unary> all_functions() {
  std::vector<Unary> functions = {{.op = UnaryOp::Silu, .alpha = 1}};
  for (int op = 0; op <= static_cast<int>(UnaryOp::Atanh); ++op) {
    functions.push_back({.op = static_cast<UnaryOp>(op), .alpha = 0.25F, .beta = 0.5F});
  }
  return functions;
}

std::vector<float> mapped(const Unary& function, std::vector<float> x) {
  const size_t count = x.size();
  x.resize(count + kSlack);
  apply_unary(function, x.data(), x.data(), count);
  x.resize(count);
  return x;
}

// Floats of every magnitude, and more of them where the functions bend.
std::vector<float> sample_floats() {
  std::vector<float> x = {0.0F, -0.0F, kInfinity, -kInfinity, NAN, 88.7F, 88.8F, 0.5F, 1.5F, 2.5F, -2.5F, 3.14159274F};
  for (uint32_t index = 0; index < 8192; ++index) x.push_back(std::bit_cast<float>(index * 524309));
  for (int index = -2000; index <= 2000; ++index) x.insert(x.end(), {index * 0.005F, index * 0.0451F});
  for (int quarter = 1; quarter < 800; ++quarter) x.push_back(static_cast<float>(quarter * std::numbers::pi / 2));
  return x;
}

// The size that an error is measured against, where a function's own formula cancels in floats.
double error_scale(UnaryOp op, double x, double expected) {
  if (op == UnaryOp::Gelu || op == UnaryOp::GeluTanh || op == UnaryOp::HardSwish) return std::abs(x);
  return op == UnaryOp::HardSigmoid ? 1 : std::abs(expected);
}

TEST_CASE("unary functions are within four ulp of double precision, and agree on infinities and NaN") {
  const std::vector<float> x = sample_floats();
  for (const Unary& function : all_functions()) {
    const std::vector<float> y = mapped(function, x);
    for (size_t index = 0; index < x.size(); ++index) {
      const double expected = apply_unary(function, x[index]);
      if (y[index] == static_cast<float>(expected) || (std::isnan(expected) && std::isnan(y[index]))) continue;
      const double bound = 4 * 0x1p-23 * error_scale(function.op, x[index], expected) + 1e-35;
      if (std::isfinite(bound) && std::abs(y[index] - expected) <= bound) continue;
      FAIL("function ", static_cast<int>(function.op), " of ", x[index], " is ", y[index], ", not ", expected);
    }
  }
}

TEST_CASE("saturating functions reach their limits exactly") {
  const std::vector<float> x = {-kInfinity, -200, 0, 200, kInfinity};
  CHECK(mapped({UnaryOp::Tanh}, x) == std::vector<float>{-1, -1, 0, 1, 1});
  CHECK(mapped({UnaryOp::Erf}, x) == std::vector<float>{-1, -1, 0, 1, 1});
  CHECK(mapped({UnaryOp::Sigmoid}, x) == std::vector<float>{0, 0, 0.5F, 1, 1});
  CHECK(mapped({UnaryOp::Exp}, x) == std::vector<float>{0, 0, 1, kInfinity, kInfinity});
  CHECK(mapped({UnaryOp::Gelu}, {-200, 0, 200}) == std::vector<float>{0, 0, 200});
}

TEST_CASE("exp and softplus underflow gradually") {
  for (const UnaryOp op : {UnaryOp::Exp, UnaryOp::Softplus}) {
    for (int step = 0; step < 2500; ++step) {
      const float x = -85 - static_cast<float>(step) / 100;
      const double expected = std::exp(double{x});
      REQUIRE(std::abs(mapped({op}, {x})[0] - expected) <= 0x1p-149 + 4 * 0x1p-23 * expected);
    }
  }
}

TEST_CASE("unary functions give the same for every length, and write nothing past it") {
  std::vector<float> x(40 + kSlack);
  for (size_t index = 0; index < x.size(); ++index) x[index] = 0.01F + 0.017F * index;
  for (const Unary& function : all_functions()) {
    if (function.op == UnaryOp::Acosh) continue;
    const std::vector<float> whole = mapped(function, x);
    for (size_t count = 0; count <= 40; ++count) {
      std::vector<float> y(x.size(), -7), expected = y;
      std::copy_n(whole.begin(), count, expected.begin());
      apply_unary(function, x.data(), y.data(), count);
      REQUIRE(y == expected);
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels
