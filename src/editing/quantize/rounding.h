#pragma once

#include <span>

#include "tensor/tensor.h"

// Rounds tensors of floats, which may be in a file, to fewer bits. Each channel is a slice along `axis`.
namespace tenrec {

// NaN if there is one.
float largest_magnitude(const Tensor& floats);

// Whether float16 keeps its full precision for numbers up to that magnitude.
bool suits_float16(float peak);
// It is in a file, whose bytes are made as they are read if `floats` is too.
Tensor round_to_float16(const Tensor& floats);

// Unsigned bytes have a zero point of 128.
constexpr uint8_t kUnsignedZero = 128;

struct RoundedWeights {
  Tensor codes;
  Tensor scales;
  Tensor zero_points{};
};

// Codes of the tensor's shape, in int8 or uint8, and a scale for each channel. `least_scales` may be empty.
RoundedWeights round_to_bytes(const Tensor& floats, size_t axis, ElementType type, std::span<const float> least_scales);

// As MatMulNBits takes them, with scales of the tensor's type. `importance` is empty, or has the mean square of the
// activation that meets each element of a channel.
RoundedWeights round_to_nibbles(const Tensor& floats, size_t axis, size_t block_size,
                                std::span<const float> importance);

}  // namespace tenrec
