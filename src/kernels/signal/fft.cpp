#include "kernels/signal/fft.h"

#include <cstring>
#include <numbers>
#include <utility>

#include "kernels/signal/complex_lanes.h"

namespace tenrec::kernels {
namespace {

template <class Real, size_t kRadix>
TENREC_INLINE void butterfly(ComplexLanes<Real> (&x)[kRadix]) {
  const auto spread = [&](size_t index, ComplexLanes<Real> even, ComplexLanes<Real> odd) {
    x[index] = even + odd.over_i();
    x[kRadix - index] = even - odd.over_i();
  };
  const auto first = x[0];
  const auto sum = x[1] + x[kRadix - 1];
  const auto difference = x[1] - x[kRadix - 1];
  if constexpr (kRadix == 2) {
    x[0] = first + x[1];
    x[1] = first - x[1];
  } else if constexpr (kRadix == 3) {
    x[0] = first + sum;
    spread(1, first - sum * 0.5, difference * (std::numbers::sqrt3 / 2));
  } else if constexpr (kRadix == 4) {
    spread(1, first - x[2], difference);
    x[0] = first + x[2] + sum;
    x[2] = first + x[2] - sum;
  } else {
    // Of a fifth of a turn, and of two fifths.
    constexpr Real kCosines[] = {0.30901699437494742, -0.80901699437494742};
    constexpr Real kSines[] = {0.95105651629515357, 0.58778525229247313};
    const auto inner_sum = x[2] + x[3];
    const auto inner_difference = x[2] - x[3];
    x[0] = first + sum + inner_sum;
    spread(1, first + sum * kCosines[0] + inner_sum * kCosines[1],
           difference * kSines[0] + inner_difference * kSines[1]);
    spread(2, first + sum * kCosines[1] + inner_sum * kCosines[0],
           difference * kSines[1] - inner_difference * kSines[0]);
  }
}

// A step of Stockham's algorithm: `stride` interleaved transforms become `kRadix` times as many shorter ones.
template <class Real, size_t kRadix>
[[gnu::noinline]] size_t split(const ComplexLanes<Real>* from, ComplexLanes<Real>* to, const Real* roots, size_t length,
                               size_t stride) {
  const size_t part = length / kRadix;
  for (size_t start = 0; start < part; start += stride, to += (kRadix - 1) * stride) {
    for (const auto* end = from + stride; from != end; ++from, ++to) {
      ComplexLanes<Real> x[kRadix];
      TENREC_UNROLL
      for (size_t index = 0; index < kRadix; ++index) x[index] = from[index * part];
      butterfly(x);
      to[0] = x[0];
      TENREC_UNROLL
      for (size_t index = 1; index < kRadix; ++index) {
        to[index * stride] = x[index] * ComplexLanes<Real>::from(roots, index * start);
      }
    }
  }
  return stride * kRadix;
}

// Leaves the result in `data`, which may have changed places with `spare`.
template <class Real>
[[gnu::noinline]] void transform(ComplexLanes<Real>*& data, ComplexLanes<Real>*& spare, const Real* roots,
                                 size_t length) {
  for (size_t stride = 1; stride < length; std::swap(data, spare)) {
    const size_t left = length / stride;
    const auto step = left % 4 == 0   ? split<Real, 4>
                      : left % 2 == 0 ? split<Real, 2>
                      : left % 3 == 0 ? split<Real, 3>
                                      : split<Real, 5>;
    stride = step(data, spare, roots, length, stride);
  }
}

template <class Real>
[[gnu::noinline]] void multiply_and_conjugate(ComplexLanes<Real>* data, const Real* factors, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    data[index] = (data[index] * ComplexLanes<Real>::from(factors, index)).conjugate();
  }
}

}  // namespace

template <class Real>
void* Fft::run_as(void* first, void* second) const {
  auto* data = static_cast<ComplexLanes<Real>*>(first);
  auto* spare = static_cast<ComplexLanes<Real>*>(second);
  if (padded_ == length_) {
    transform(data, spare, roots_.as<Real>(), length_);
    return data;
  }
  // A convolution with the chirp. Its inverse transform is a forward one between two conjugations.
  const auto chirp = [&](size_t index) { return ComplexLanes<Real>::from(chirp_.as<Real>(), index); };
  for (size_t index = 0; index < length_; ++index) data[index] = data[index] * chirp(index);
  std::memset(data + length_, 0, (padded_ - length_) * kElementBytes);
  transform(data, spare, roots_.as<Real>(), padded_);
  multiply_and_conjugate(data, filter_.as<Real>(), padded_);
  transform(data, spare, roots_.as<Real>(), padded_);
  for (size_t index = 0; index < length_; ++index) data[index] = data[index].conjugate() * chirp(index);
  return data;
}

void* Fft::run(void* data, void* spare) const {
  return wide_ ? run_as<double>(data, spare) : run_as<float>(data, spare);
}

}  // namespace tenrec::kernels
