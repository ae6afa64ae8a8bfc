#pragma once

#include <cstddef>

#include "base/buffer.h"

namespace tenrec::kernels {

// The complex transform of one length, of as many signals at once as a vector has lanes. A complex element is a vector
// of real parts and then one of imaginary parts. Lengths with a prime factor above 5 take Bluestein's detour through a
// longer transform, so all are O(n log n).
class Fft {
 public:
  static constexpr size_t kElementBytes = 32;

  Fft(size_t length, bool wide);

  size_t length() const { return length_; }
  // The elements that each of `run`'s arrays must have room for.
  size_t capacity() const { return padded_; }
  // Overwrites both arrays, and returns the one that holds the forward transform of `data`.
  void* run(void* data, void* spare) const;

 private:
  template <class Real>
  void* run_as(void* first, void* second) const;

  size_t length_;
  size_t padded_;
  bool wide_;
  Buffer roots_;
  Buffer chirp_;
  Buffer filter_;  // The transform of the chirp's conjugate, over the padded length.
};

// The first `count` powers of exp(-2 pi i / order), as pairs of doubles if `wide` and otherwise of floats.
Buffer roots_of_unity(size_t count, size_t order, bool wide);

}  // namespace tenrec::kernels
