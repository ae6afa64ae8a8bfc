#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace tenrec::kernels {

// An operand between margins of a marker, which a kernel may read but must neither use nor change.
template <class T = float>
class GuardedFloats {
 public:
  static constexpr T kMarker = -98765;

  explicit GuardedFloats(size_t count) : values_(count + 2 * kMargin, kMarker) {}

  static GuardedFloats random(size_t count, T bound = 1) {
    static std::minstd_rand generator;
    GuardedFloats result(count);
    std::generate_n(result.data(), count, [&] { return std::uniform_real_distribution<T>(-bound, bound)(generator); });
    return result;
  }

  T* data() { return values_.data() + kMargin; }
  std::byte* bytes() { return reinterpret_cast<std::byte*>(data()); }
  T& operator[](size_t index) { return data()[index]; }

  void check(std::span<const double> expected, double tolerance) const {
    REQUIRE(expected.size() + 2 * kMargin == values_.size());
    for (size_t at = 0; at < values_.size(); ++at) {
      const double value = values_[at];
      const double wanted = at - kMargin < expected.size() ? expected[at - kMargin] : kMarker;
      if (value == wanted || std::abs(value - wanted) <= tolerance || (std::isnan(value) && std::isnan(wanted)))
        continue;
      FAIL("element ", static_cast<ptrdiff_t>(at - kMargin), " is ", value, ", not ", wanted);
    }
  }

 private:
  static constexpr size_t kMargin = kBufferSlack / sizeof(T);

  std::vector<T> values_;
};

}  // namespace tenrec::kernels
