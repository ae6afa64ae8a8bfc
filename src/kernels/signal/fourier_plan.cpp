#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/signal/fourier.h"

namespace tenrec::kernels {

Fourier::Fourier(const FourierShape& shape)
    : shape_(shape),
      is_halved_(!shape.input.is_complex && shape.output.is_complex && shape.length % 2 == 0),
      fft_(is_halved_ ? shape.length / 2 : shape.length, shape.wide),
      roots_(roots_of_unity(is_halved_ ? shape.length / 4 + 1 : 0, shape.length, shape.wide)) {}

size_t Fourier::scratch_bytes() const { return checked_size(thread_count(), 2, array_bytes()); }

}  // namespace tenrec::kernels
