#include "kernels/signal/fourier.h"

#include <doctest/doctest.h>

#include <complex>
#include <numbers>
#include <vector>

namespace tenrec::kernels {
namespace {

constexpr size_t kSignals = 5;
constexpr double kUntouched = 77;

// With a gap after each sample.
SignalLayout spaced(size_t samples, bool is_complex) { return {samples, is_complex, 0, 3 * samples, 3}; }

template <class Real>
std::complex<double> reference_bin(const FourierShape& shape, const Real* x, size_t bin) {
  std::complex<double> sum;
  for (size_t index = 0; index < shape.length; ++index) {
    const bool mirrored = !shape.output.is_complex && index > shape.length / 2;
    const size_t source = mirrored ? shape.length - index : index;
    if (source >= shape.input.samples) continue;
    const std::complex<double> sample(x[3 * source], shape.input.is_complex ? x[3 * source + 1] : 0);
    const double turns = static_cast<double>(index * bin % shape.length) / static_cast<double>(shape.length);
    sum +=
        (mirrored ? std::conj(sample) : sample) * std::polar(1.0, (shape.inverse ? 2 : -2) * std::numbers::pi * turns);
  }
  return shape.inverse ? sum / static_cast<double>(shape.length) : sum;
}

template <class Real>
void check(size_t length, bool inverse, SignalLayout input, SignalLayout output) {
  const FourierShape shape{length, 1, kSignals, inverse, sizeof(Real) == sizeof(double), input, output};
  std::vector<Real> x(kSignals * input.inner_stride);
  for (size_t index = 0; index < x.size(); ++index) x[index] = static_cast<Real>(std::sin(index * index));
  std::vector<Real> y(kSignals * output.inner_stride, kUntouched);
  const Fourier fourier(shape);
  const Buffer scratch(fourier.scratch_bytes());
  fourier.run(x.data(), nullptr, y.data(), scratch.data());

  size_t wrong = 0;
  for (size_t index = 0; index < y.size(); index += 3) {
    const Real* signal = x.data() + index / output.inner_stride * input.inner_stride;
    const std::complex<double> bin = reference_bin(shape, signal, index % output.inner_stride / 3);
    const double expected[] = {bin.real(), output.is_complex ? bin.imag() : kUntouched, kUntouched};
    for (size_t part = 0; part < 3; ++part) {
      wrong += std::abs(y[index + part] - expected[part]) < (shape.wide ? 1e-13 : 1e-5) ? 0 : 1;
    }
  }
  CAPTURE(length);
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("Fourier transforms of every length and kind follow the definition", Real, float, double) {
  for (size_t length = 1; length <= 50; ++length) {
    const size_t half = length / 2 + 1;
    for (const bool inverse : {false, true}) {
      check<Real>(length, inverse, spaced(length, true), spaced(length, true));
      check<Real>(length, inverse, spaced(half, false), spaced(length, true));
    }
    check<Real>(length, false, spaced(length, false), spaced(half, true));
    check<Real>(length, true, spaced(half, true), spaced(length, false));
  }
}

}  // namespace
}  // namespace tenrec::kernels
