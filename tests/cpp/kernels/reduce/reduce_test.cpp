#include "kernels/reduce/reduce.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

using enum BinaryOp;
using enum ElementType;

Ints kept_shape(Ints shape, const Ints& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

template <class T>
std::vector<T> reduced(BinaryOp op, bool average, ElementType type, Padded<T> x, const Ints& shape, const Ints& axes) {
  const Reduction reduction(op, average, type, shape, axes);
  Padded<T> y(checked_size(kept_shape(shape, axes)));
  Padded<std::byte> scratch(reduction.scratch_bytes());
  reduction.run(x.bytes(), y.bytes(), scratch.bytes());
  scratch.values();
  return y.values();
}

template <class T>
void check_reductions(ElementType type, const Ints& shape, const Ints& axes) {
  const std::vector<size_t> targets = broadcast_sources(kept_shape(shape, axes), shape);
  Padded<T> x = random_values<T>(targets.size(), -200, 200);
  Padded<T> signs(x.size());
  const size_t count = targets.back() + 1;
  std::vector<T> sums(count), products(count, 1), highest(count, -999), lowest(count, 999);
  for (size_t index = 0; index < x.size(); ++index) {
    const size_t to = targets[index];
    signs[index] = x[index] < 0 ? -1 : 1;
    sums[to] += x[index];
    products[to] *= signs[index];
    highest[to] = std::max(highest[to], x[index]);
    lowest[to] = std::min(lowest[to], x[index]);
  }
  REQUIRE(reduced(Add, false, type, x, shape, axes) == sums);
  REQUIRE(reduced(Mul, false, type, signs, shape, axes) == products);
  REQUIRE(reduced(Max, false, type, x, shape, axes) == highest);
  REQUIRE(reduced(Min, false, type, x, shape, axes) == lowest);
  for (T& sum : sums) sum /= static_cast<T>(x.size() / count);
  REQUIRE(reduced(Add, true, type, x, shape, axes) == sums);
}

TEST_CASE("reductions take any set of axes") {
  for (const Ints& shape : {Ints{2, 3, 4, 5}, Ints{3, 1, 131, 18}, Ints{2, 2, 1, 2100}}) {
    for (unsigned bits = 0; bits < 16; ++bits) {
      Ints axes;
      for (int64_t axis = 0; axis < 4; ++axis) {
        if ((bits >> axis & 1) != 0) axes.push_back(axis);
      }
      check_reductions<float>(Float32, shape, axes);
      check_reductions<int32_t>(Int32, shape, axes);
    }
  }
}

TEST_CASE("reductions take rows and columns of every length") {
  for (int64_t length = 1; length <= 36; ++length) {
    for (const int64_t axis : {0, 1}) check_reductions<float>(Float32, {3, length}, {axis});
  }
}

TEST_CASE("a long sum doesn't drift") {
  const Padded<float> tenths = random_values(2'000'000, 1, 1, 0.1F);
  check_close(reduced(Add, true, Float32, tenths, {2'000'000}, {0}), {0.1}, 4e-6);
  check_close(reduced(Add, true, Float32, tenths, {1'000'000, 2}, {0}), {0.1, 0.1}, 4e-6);
}

TEST_CASE("NaN anywhere reaches the minimum and the maximum") {
  for (size_t at = 0; at < 23; ++at) {
    Padded<float> x = random_values(46);
    x[at] = x[at + 23] = NAN;
    for (const BinaryOp op : {Min, Max}) {
      CHECK(std::isnan(reduced(op, false, Float32, x, {2, 23}, {1})[1]));
      CHECK(std::isnan(reduced(op, false, Float32, x, {23, 2}, {0})[at % 2]));
    }
  }
}

TEST_CASE("an empty reduction gives its identity") {
  check_close(reduced(Add, false, Float32, Padded<float>(0), {2, 0}, {1}), {0, 0});
  check_close(reduced(Add, true, Float32, Padded<float>(0), {0}, {0}), {NAN});
  check_close(reduced(Mul, false, Float32, Padded<float>(0), {0}, {0}), {1});
  check_close(reduced(Max, false, Float32, Padded<float>(0), {0}, {0}), {-INFINITY});
  CHECK(reduced(Max, false, Int8, Padded<int8_t>(0), {0}, {0})[0] == INT8_MIN);
  CHECK(reduced(Min, false, Int64, Padded<int64_t>(0), {0}, {0})[0] == INT64_MAX);
  CHECK(reduced(Min, false, Uint64, Padded<uint64_t>(0), {0}, {0})[0] == UINT64_MAX);
  CHECK(reduced(Min, false, Bool, Padded<uint8_t>(0), {0}, {0})[0] == 1);
}

TEST_CASE("sums don't depend on the number of threads") {
  const Padded<float> x = random_values(210'000, -99, 99, 0.1F);
  for (const Ints& shape : {Ints{1, 210'000, 1}, Ints{30'000, 7, 1}, Ints{2, 350, 300}}) {
    check_same_on_threads([&] { return reduced(Add, false, Float32, x, shape, {1}); });
  }
}

}  // namespace
}  // namespace tenrec::kernels::padded
