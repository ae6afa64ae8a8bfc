#include "kernels/convolution/sparse.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/planes.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kVectors = kSparsePixels / kLanes;

// Returns the next channel's terms.
[[gnu::noinline]] const SparseTerm* add_planes(const SparseTerm* term, const float* planes, const float* biases,
                                               const Planes& results) {
  float* to = results.data;
  for (size_t channel = 0; channel < results.channels; ++channel, advance(to, kSparsePixels)) {
    F32x4 sums[kVectors];
    const F32x4 bias = splat(biases != nullptr ? biases[channel] : 0);
    TENREC_UNROLL for (F32x4& sum : sums) sum = bias;
    const SparseTerm* const end = term + 1 + term->offset;
    for (++term; term != end; advance(term, 1)) {
      const std::byte* const plane = opaque(reinterpret_cast<const std::byte*>(planes) + term->offset);
      const F32x4 weight = splat(term->weight);
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        sums[v] = multiply_add(load_as<F32x4>(plane + v * sizeof(F32x4)), weight, sums[v]);
      }
    }
    TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) store(to + v * kLanes, sums[v]);
  }
  return term;
}

}  // namespace

void SparsePlan::operator()(const ConvolutionOperands& operands) const {
  const uint64_t cost = uint64_t{kSparsePixels} * (terms / kProductsPerCycle + inputs + outputs);
  parallel_for(divide_up(pixels, kSparsePixels), cost, [&](size_t begin, size_t end, size_t thread) {
    float* const planes = operands.scratch + thread * thread_scratch();
    for (size_t pixel = begin * kSparsePixels; pixel < std::min(pixels, end * kSparsePixels); pixel += kSparsePixels) {
      const size_t length = std::min(kSparsePixels, pixels - pixel);
      // Idle lanes might hold subnormals, which are slow.
      if (length < kSparsePixels) zero_vectors(planes, inputs * kSparsePixels);
      Planes{planes, kSparsePixels, inputs, length}.fill(operands.x + pixel * inputs, inputs);
      const auto* term = reinterpret_cast<const SparseTerm*>(operands.packed);
      for (size_t first = 0; first < outputs; first += kSparseChannels) {
        const Planes results{planes + inputs * kSparsePixels, kSparsePixels, std::min(kSparseChannels, outputs - first),
                             length};
        const Epilogue epilogue = operands.epilogue.from(pixel, first);
        term = add_planes(term, planes, epilogue.bias, results);
        results.finish(epilogue, operands.y + pixel * operands.y_stride + first, operands.y_stride);
      }
    }
  });
}

size_t count_nonzero(std::span<const float> weights) {
  size_t count = 0;
  for (const float weight : weights) count += weight != 0 ? 1 : 0;
  return count;
}

}  // namespace tenrec::kernels
