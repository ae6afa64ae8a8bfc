#include "kernels/elementwise/binary.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

using enum BinaryOp;

constexpr float kSpecial[] = {0.0F,  -0.0F,  1,     -1,   2,     -2,     3,        -3,        0.5F,
                              -0.5F, 1e-41F, 0.75F, 7.3F, 1e20F, -1e20F, INFINITY, -INFINITY, NAN};

template <class T>
Stream dense(Padded<T>& values) {
  return {values.data(), false};
}

double reference(BinaryOp op, double a, double b) {
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Pow: return std::pow(a, b);
    case Max: return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b);
    case Min: return std::isnan(a) || std::isnan(b) ? NAN : std::min(a, b);
    case PRelu: return a < 0 ? a * b : a;
    case Equal: return a == b;
    case Less: return a < b;
    case LessOrEqual: return a <= b;
    case Greater: return a > b;
    default: return a >= b;
  }
}

// Calls `check(a, b, stream of b)` with every pair of special values, at many lengths, with `b` dense and repeated.
template <class Check>
void for_special_pairs(const Check& check) {
  size_t count = 0;
  for (const float second : kSpecial) {
    for (const bool repeated : {false, true}) {
      Padded<float> a(std::size(kSpecial) + count++ % 19);
      Padded<float> b(a.size());
      for (size_t index = 0; index < a.size(); ++index) a[index] = kSpecial[index % std::size(kSpecial)];
      std::fill_n(b.data(), repeated ? Stream::kRun : b.size(), second);
      check(a, second, Stream{b.data(), repeated});
    }
  }
}

TEST_CASE("float arithmetic follows IEEE for zeros, infinities and NaN") {
  for (const BinaryOp op : {Add, Sub, Mul, Div, Pow, Max, Min, PRelu}) {
    for_special_pairs([&](Padded<float>& a, float b, Stream stream) {
      INFO("operation ", static_cast<int>(op), " with ", b);
      std::vector<double> expected;
      for (const float value : a.values()) expected.push_back(reference(op, value, b));
      apply_binary(op, dense(a), stream, a.data(), a.size());
      check_close(a.values(), expected, op == Pow ? 4e-7 : 0, op == Pow ? 2e-38 : 0);
    });
  }
}

TEST_CASE("powers stay accurate when they are huge or tiny") {
  Padded<float> base = random_values(4000, 1, 3000, 0.001F);
  Padded<float> exponent = random_values(4000, -3000, 3000, 0.037F);
  std::vector<double> expected;
  for (size_t index = 0; index < base.size(); ++index) expected.push_back(reference(Pow, base[index], exponent[index]));
  apply_binary(Pow, dense(base), dense(exponent), base.data(), base.size());
  check_close(base.values(), expected, 6e-7, 2e-38);
}

TEST_CASE("comparisons with NaN are false") {
  for (const BinaryOp op : {Equal, Less, LessOrEqual, Greater, GreaterOrEqual}) {
    for_special_pairs([&](Padded<float>& a, float b, Stream stream) {
      std::vector<uint8_t> expected;
      for (const float value : a.values()) expected.push_back(reference(op, value, b));
      Padded<uint8_t> y(a.size());
      compare_floats(op, dense(a), stream, y.data(), y.size());
      REQUIRE(y.values() == expected);
    });
  }
}

TEST_CASE("int32 comparisons are signed and exact") {
  Padded<int32_t> a = {INT32_MIN, -1, INT32_MAX - 1, INT32_MAX};
  Padded<int32_t> b = {INT32_MAX, -1, INT32_MAX, INT32_MIN};
  Padded<uint8_t> y(4);
  compare_int32s(Less, dense(a), dense(b), y.data(), 4);
  CHECK(y.values() == std::vector<uint8_t>{1, 0, 1, 0});
  compare_int32s(Equal, dense(a), dense(b), y.data(), 4);
  CHECK(y.values() == std::vector<uint8_t>{0, 1, 0, 0});
}

TEST_CASE_TEMPLATE("selection and bitwise operations take elements of each size", T, uint8_t, uint16_t, uint32_t,
                   uint64_t) {
  for (size_t count = 0; count <= 35; ++count) {
    Padded<uint8_t> condition = random_values<uint8_t>(count, 0, 1);
    Padded<T> a = random_values<T>(count);
    Padded<T> b = random_values<T>(Stream::kRun, -5, -5);
    std::vector<T> chosen, either;
    for (size_t index = 0; index < count; ++index) {
      chosen.push_back(condition[index] != 0 ? a[index] : b[0]);
      either.push_back(a[index] ^ b[0]);
    }
    Padded<T> y(count);
    select(dense(condition), dense(a), {b.data(), true}, sizeof(T), y.bytes(), count);
    REQUIRE(y.values() == chosen);
    apply_bitwise(Xor, dense(a), {b.data(), true}, y.bytes(), count * sizeof(T));
    REQUIRE(y.values() == either);
  }
}

}  // namespace
}  // namespace tenrec::kernels::padded
