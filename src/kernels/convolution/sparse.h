#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/convolution.h"

// A pointwise convolution whose weights were pruned. A block of pixels is transposed into planes, and each output
// channel adds up only the planes for which it has a weight.
//
// The packed weights are, for each output channel in turn, a term that has the number of its terms, and then those.
namespace tenrec::kernels {

constexpr size_t kSparsePixels = 32;
// Results are transposed back for this many channels at a time.
constexpr size_t kSparseChannels = 64;

struct SparseTerm {
  uint32_t offset;  // Of its plane, in bytes.
  float weight;
};

struct SparsePlan {
  size_t thread_scratch() const { return (inputs + kSparseChannels) * kSparsePixels; }
  void operator()(const ConvolutionOperands& operands) const;

  size_t pixels;
  size_t inputs;
  size_t outputs;
  size_t terms;
};

size_t count_nonzero(std::span<const float> weights);

}  // namespace tenrec::kernels
