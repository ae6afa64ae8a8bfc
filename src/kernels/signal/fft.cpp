#include "kernels/signal/fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/checked.h"
#include "kernels/elementwise/convert.h"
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

[[gnu::cold]] bool has_small_factors(size_t length) {
  for (const size_t prime : {2, 3, 5}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

// exp(-2 pi i * power / order), exact at each quarter turn.
[[gnu::cold]] [[gnu::noinline]] void write_root(uint64_t power, uint64_t order, double* pair) {
  const uint64_t quarters = power % order * 4;
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters % order) / static_cast<double>(order);
  pair[0] = std::cos(angle);
  pair[1] = -std::sin(angle);
  for (uint64_t turns = quarters / order; turns > 0; --turns) pair[0] = std::exchange(pair[1], -pair[0]);
}

[[gnu::cold]] [[gnu::noinline]] void narrow(Buffer& table) {
  Buffer floats(table.size() / 2);
  convert(ElementType::Float64, table.data(), ElementType::Float32, floats.data(), table.size() / sizeof(double));
  table = std::move(floats);
}

}  // namespace

[[gnu::cold]] [[gnu::noinline]] Buffer roots_of_unity(size_t count, size_t order, bool wide) {
  Buffer roots(checked_size(count, 2 * sizeof(double)));
  for (size_t power = 0; power < count; ++power) write_root(power, order, roots.as<double>() + 2 * power);
  if (!wide) narrow(roots);
  return roots;
}

[[gnu::cold]] Fft::Fft(size_t length, bool wide) : length_(length), padded_(length), wide_(wide) {
  checked_size(length, 4 * kElementBytes);
  if (has_small_factors(length)) {
    roots_ = roots_of_unity(length, length, wide);
    return;
  }
  for (padded_ = 2 * length - 1; !has_small_factors(padded_);) ++padded_;
  roots_ = roots_of_unity(padded_, padded_, true);
  chirp_ = Buffer(2 * length * sizeof(double));
  filter_ = Buffer(2 * padded_ * sizeof(double));
  const Buffer work(checked_size(2, padded_, kElementBytes));
  auto* data = work.as<ComplexLanes<double>>();
  auto* spare = data + padded_;
  std::memset(data, 0, padded_ * kElementBytes);
  for (size_t index = 0; index < length; ++index) {
    write_root(uint64_t{index} * index, 2 * length, chirp_.as<double>() + 2 * index);
    data[index] = data[(padded_ - index) % padded_] =
        ComplexLanes<double>::from(chirp_.as<double>(), index).conjugate();
  }
  transform(data, spare, roots_.as<double>(), padded_);
  for (size_t index = 0; index < padded_; ++index) {
    filter_.as<double>()[2 * index] = data[index].re[0] / static_cast<double>(padded_);
    filter_.as<double>()[2 * index + 1] = data[index].im[0] / static_cast<double>(padded_);
  }
  if (wide) return;
  for (Buffer* table : {&roots_, &chirp_, &filter_}) narrow(*table);
}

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
