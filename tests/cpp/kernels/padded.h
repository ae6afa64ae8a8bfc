#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/small_vector.h"
#include "kernels/product_checks.h"
#include "tensor/shape.h"

// What the tests of elementwise, reducing and normalising kernels share.
namespace tenrec::kernels::padded {

// An operand followed by slack whose bits are all set. That is NaN, so it spoils a result that it leaks into.
template <class T>
class Padded {
 public:
  explicit Padded(size_t count) : count_(count), bytes_(count * sizeof(T) + kBufferSlack, kFill) {}
  Padded(std::initializer_list<T> values) : Padded(values.size()) { std::copy(values.begin(), values.end(), data()); }

  size_t size() const { return count_; }
  std::byte* bytes() { return bytes_.data(); }
  T* data() { return reinterpret_cast<T*>(bytes()); }
  T& operator[](size_t index) { return data()[index]; }

  // Also checks that nothing was written past the end.
  std::vector<T> values() {
    REQUIRE(std::count(bytes_.end() - kBufferSlack, bytes_.end(), kFill) == kBufferSlack);
    return {data(), data() + count_};
  }

 private:
  static constexpr std::byte kFill{0xFF};

  size_t count_;
  std::vector<std::byte> bytes_;
};

// Whole numbers from `low` to `high`, times `unit`.
template <class T = float>
Padded<T> random_values(size_t count, int low = -16, int high = 16, T unit = 1) {
  static std::minstd_rand random;
  Padded<T> values(count);
  for (size_t index = 0; index < count; ++index)
    values[index] = (static_cast<int>(random() % (high - low + 1)) + low) * unit;
  return values;
}

// For each element of `shape`, the one of a tensor of shape `source` that is broadcast to it.
inline std::vector<size_t> broadcast_sources(const Ints& source, const Ints& shape) {
  const Ints strides = broadcast_strides(source, shape.size());
  std::vector<size_t> sources(checked_size(shape));
  Ints index(shape.size());
  for (size_t& at : sources) {
    for (size_t axis = 0; axis < shape.size(); ++axis) at += index[axis] * strides[axis];
    tenrec::advance(index, shape);
  }
  return sources;
}

// `compute` returns a vector, and should have enough work to share.
template <class Compute>
void check_same_on_threads(const Compute& compute) {
  const auto alone = compute();
  products::with_three_threads([&] { CHECK(compute() == alone); });
}

// Within `relative` times the expected value, plus `absolute`. NaN matches NaN.
inline void check_close(const std::vector<float>& actual, const std::vector<double>& expected, double relative = 0,
                        double absolute = 0) {
  REQUIRE(actual.size() == expected.size());
  for (size_t index = 0; index < actual.size(); ++index) {
    const double want = expected[index];
    if (actual[index] == static_cast<float>(want) || (std::isnan(want) && std::isnan(actual[index]))) continue;
    if (std::isfinite(want) && std::abs(actual[index] - want) <= relative * std::abs(want) + absolute) continue;
    FAIL("element ", index, " of ", actual.size(), " is ", actual[index], ", not ", want);
  }
}

}  // namespace tenrec::kernels::padded
