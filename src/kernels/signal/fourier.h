#pragma once

#include <cstddef>

#include "kernels/signal/fft.h"

namespace tenrec::kernels {

// Where the samples of a grid of signals lie. Strides are in real numbers.
struct SignalLayout {
  size_t samples;
  bool is_complex;  // Then the imaginary part follows the real one.
  size_t outer_stride;
  size_t inner_stride;
  size_t sample_stride;
};

// Discrete Fourier transforms of `outer * inner` signals, which may overlap in the input as an STFT's frames do.
struct FourierShape {
  size_t length;
  size_t outer;
  size_t inner;
  bool inverse;
  bool wide;  // Doubles in place of floats.
  // At most `length` samples; the rest are zero.
  SignalLayout input;
  // The first samples of the result. If they are real, the input is the first half of a conjugate-symmetric spectrum.
  SignalLayout output;
};

class Fourier {
 public:
  explicit Fourier(const FourierShape& shape);

  size_t scratch_bytes() const;
  // `window` is null, or has a real weight for each sample of the input.
  void run(const void* x, const void* window, void* y, std::byte* scratch) const;

 private:
  size_t array_bytes() const { return (fft_.capacity() + 1) * Fft::kElementBytes; }
  template <class Real>
  void run_group(size_t first, const void* x, const void* window, void* y, std::byte* scratch) const;

  FourierShape shape_;
  // A real signal of even length is transformed as a complex one of half that.
  bool is_halved_;
  Fft fft_;
  Buffer roots_;
};

}  // namespace tenrec::kernels
