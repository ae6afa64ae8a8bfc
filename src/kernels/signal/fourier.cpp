#include "kernels/signal/fourier.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/signal/complex_lanes.h"

namespace tenrec::kernels {
namespace {

template <class Real>
using Vector = ComplexLanes<Real>::Vector;
// Where the signal of each lane starts. Lanes past the last signal repeat it.
using Starts = std::array<size_t, kLanes>;

[[gnu::noinline]] Starts starts_of(const FourierShape& shape, const SignalLayout& layout, size_t first) {
  Starts starts{};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const size_t signal = std::min(first + lane, shape.outer * shape.inner - 1);
    starts[lane] = signal / shape.inner * layout.outer_stride + signal % shape.inner * layout.inner_stride;
  }
  return starts;
}

// Reads one part of each sample into every `step`th vector.
template <class Real>
[[gnu::noinline]] void read_part(const Real* x, Starts starts, const SignalLayout& layout, const Real* window,
                                 Real factor, Vector<Real>* to, size_t step) {
  const size_t samples = layout.samples;
  const size_t stride = layout.sample_stride;
  for (size_t index = 0; index < samples; ++index, x += stride, to += step) {
    Vector<Real> sample{};
    TENREC_UNROLL
    for (size_t lane = 0; lane < ComplexLanes<Real>::kCount; ++lane) sample[lane] = x[starts[lane]];
    *to = sample * (window == nullptr ? factor : factor * window[index]);
  }
}

template <class Real>
[[gnu::noinline]] void write_part(const Vector<Real>* from, Real factor, Real* y, Starts starts,
                                  const SignalLayout& layout) {
  const size_t stride = layout.sample_stride;
  for (const auto* end = from + 2 * layout.samples; from != end; from += 2, y += stride) {
    // Adding zero makes -0 positive, or the phase of an empty or a real bin would turn on how its sum was arranged.
    const Vector<Real> sample = *from * factor + Real{0};
    TENREC_UNROLL
    for (size_t lane = 0; lane < ComplexLanes<Real>::kCount; ++lane) y[starts[lane]] = sample[lane];
  }
}

// From the transform of even samples plus i times odd ones, to the first `half + 1` bins of the whole real signal's.
template <class Real>
[[gnu::noinline]] void untangle(ComplexLanes<Real>* bins, const Real* roots, size_t half) {
  bins[half] = bins[0];
  for (size_t index = 0; index <= half / 2; ++index) {
    const auto mirrored = bins[half - index].conjugate();
    const auto even = (bins[index] + mirrored) * 0.5;
    const auto odd = (bins[index] - mirrored).over_i() * 0.5 * ComplexLanes<Real>::from(roots, index);
    bins[half - index] = (even - odd).conjugate();
    bins[index] = even + odd;
  }
}

// Fills in the second half of a real signal's spectrum.
template <class Real>
[[gnu::noinline]] void mirror(ComplexLanes<Real>* bins, size_t length) {
  for (size_t index = length / 2 + 1; index < length; ++index) bins[index] = bins[length - index].conjugate();
}

}  // namespace

// The inverse transform is the forward one between two conjugations.
template <class Real>
void Fourier::run_group(size_t first, const void* x, const void* window, void* y, std::byte* scratch) const {
  auto* const work = reinterpret_cast<ComplexLanes<Real>*>(scratch);
  const auto* const input = static_cast<const Real*>(x);
  const auto* const weights = static_cast<const Real*>(window);
  const Real sign = shape_.inverse ? -1 : 1;
  std::memset(scratch, 0, fft_.length() * Fft::kElementBytes);
  const Starts sources = starts_of(shape_, shape_.input, first);
  read_part<Real>(input, sources, shape_.input, weights, 1, &work->re, is_halved_ ? 1 : 2);
  if (shape_.input.is_complex) read_part<Real>(input + 1, sources, shape_.input, weights, sign, &work->im, 2);
  if (!shape_.output.is_complex) mirror(work, shape_.length);

  auto* bins = static_cast<ComplexLanes<Real>*>(fft_.run(work, scratch + array_bytes()));
  if (is_halved_) {
    untangle(bins, roots_.as<Real>(), fft_.length());
    if (shape_.output.samples > fft_.length() + 1) {
      // The whole spectrum takes both arrays.
      bins = static_cast<ComplexLanes<Real>*>(std::memmove(scratch, bins, array_bytes()));
      mirror(bins, shape_.length);
    }
  }

  const Real scale = shape_.inverse ? 1 / static_cast<Real>(shape_.length) : 1;
  const Starts targets = starts_of(shape_, shape_.output, first);
  write_part<Real>(&bins->re, scale, static_cast<Real*>(y), targets, shape_.output);
  if (shape_.output.is_complex)
    write_part<Real>(&bins->im, sign * scale, static_cast<Real*>(y) + 1, targets, shape_.output);
}

void Fourier::run(const void* x, const void* window, void* y, std::byte* scratch) const {
  const size_t lanes = shape_.wide ? ComplexLanes<double>::kCount : ComplexLanes<float>::kCount;
  const auto run_lanes = shape_.wide ? &Fourier::run_group<double> : &Fourier::run_group<float>;
  const uint64_t cost = uint64_t{4} * fft_.capacity() * std::bit_width(fft_.capacity());
  parallel_for(divide_up(shape_.outer * shape_.inner, lanes), cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t group = begin; group < end; ++group) {
      (this->*run_lanes)(group * lanes, x, window, y, scratch + thread * 2 * array_bytes());
    }
  });
}

}  // namespace tenrec::kernels
