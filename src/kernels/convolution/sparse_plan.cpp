#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/sparse.h"

namespace tenrec::kernels {
namespace {

class SparseMethod final : public ConvolutionMethod {
 public:
  SparseMethod(const Convolution& convolution, size_t terms)
      : plan_{.inputs = convolution.group_inputs, .outputs = convolution.group_outputs, .terms = terms} {}

  size_t packed_size() const override {
    return checked_size(uint64_t{plan_.terms} + plan_.outputs, sizeof(SparseTerm) / sizeof(float));
  }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t /*piece*/) const override {
    auto* term = reinterpret_cast<SparseTerm*>(packed);
    for (size_t output = 0; output < plan_.outputs; ++output, weights += layout.output_stride) {
      SparseTerm& head = *term++;
      for (size_t input = 0; input < plan_.inputs; ++input) {
        const float weight = weights[input * layout.input_stride];
        if (weight != 0) *term++ = {static_cast<uint32_t>(input * kSparsePixels * sizeof(float)), weight};
      }
      head = {static_cast<uint32_t>(term - &head - 1), 0};
    }
    return false;
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    SparsePlan plan = plan_;
    plan.pixels = convolution.output_pixels();
    return {.scratch_size = checked_size(thread_count(), plan.thread_scratch()), .run = plan};
  }

 private:
  SparsePlan plan_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> sparse_convolution(const Convolution& convolution, std::span<const float> weights) {
  // In the time of one dense product, as measured on x86.
  constexpr uint64_t kTransposeCost = 3;  // For one float.
  constexpr uint64_t kChannelCost = 3;    // For starting and finishing an output channel.
  constexpr size_t kMostInputs = 1 << 16;
  const uint64_t dense = weights.size();
  const uint64_t fixed =
      kTransposeCost * convolution.group_inputs + (kTransposeCost + kChannelCost) * convolution.group_outputs;
  if (fixed >= dense || convolution.group_inputs > kMostInputs) return nullptr;
  const size_t terms = count_nonzero(weights);
  // An open batch is often one, and so is an open length, in a stream. An open image is large.
  uint64_t pixels = 1;
  for (size_t a = 0; a < convolution.axes.size(); ++a) {
    const size_t size = convolution.axes[a].output;
    pixels *= size != 0 ? size : a > 0 && convolution.axes.size() > 2 ? 8 : 1;
    pixels = std::min<uint64_t>(pixels, 1 << 16);
  }
  // With more than half of the weights left, the terms would take more memory than they do.
  if (2 * uint64_t{terms} > dense ||
      (fixed + terms * 9 / 8) * round_up<uint64_t>(pixels, kSparsePixels) >= dense * pixels)
    return nullptr;
  return std::make_unique<SparseMethod>(convolution, terms);
}

}  // namespace tenrec::kernels
