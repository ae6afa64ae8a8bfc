#include "editing/quantize/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/checked.h"
#include "editing/quantize/channels.h"
#include "kernels/low_bit/grid_search.h"
#include "tensor/narrow_float.h"

namespace tenrec {
namespace {

using enum ElementType;

constexpr size_t kLongestRun = 1 << 16;

void for_each_run(const Tensor& floats, size_t first, size_t end, FunctionRef<void(std::span<const float>)> visit) {
  for (; first < end; first += std::min(kLongestRun, end - first))
    visit(read_run(floats, first, std::min(kLongestRun, end - first)).span<const float>());
}

// Whole models go through this, so normal numbers skip the general encoder.
uint16_t encode_float16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  const uint32_t rebiased = (bits & 0x7FFFFFFF) - (112U << 23);
  if (rebiased - (1U << 23) >= 30U << 23) return static_cast<uint16_t>(encode_narrow_float(Float16, number, false));
  return static_cast<uint16_t>((bits >> 16 & 0x8000) | (rebiased + 0xFFF + (rebiased >> 13 & 1)) >> 13);
}

// Rounds one channel to bytes so that the errors cancel: within each group of taps, and then over all. Neighbouring
// pixels are alike and activations are mostly positive, so what reaches the output is mostly the errors' sum. The
// weights that are rounded the other way are those that were nearest half way, which costs next to nothing.
class BalancedRounding {
 public:
  BalancedRounding(size_t depth, size_t taps) : codes(depth), errors_(depth), taps_(taps) {}

  void round(std::span<const float> weights, float scale) {
    float* const whole = codes.data();
    float* const errors = errors_.data();
    for (size_t index = 0, depth = weights.size(); index < depth; ++index) {
      const float exact = weights[index] / scale;
      whole[index] = __builtin_rintf(exact);
      errors[index] = whole[index] - exact;
    }
    for (size_t first = 0; taps_ > 1 && first < codes.size(); first += taps_) balance(first, taps_, 1);
    if (taps_ < codes.size()) balance(0, codes.size(), taps_);
  }

  std::vector<float> codes;

 private:
  struct Candidate {
    float excess;
    size_t index;
  };

  // Moves one code in each of the groups that are furthest off, until the sum is within half a step.
  void balance(size_t first, size_t count, size_t group) {
    const float* const errors = errors_.data();
    float sum = 0;
    for (size_t index = first; index < first + count; ++index) sum += errors[index];
    const float sign = sum < 0 ? -1 : 1;
    const auto moves = static_cast<size_t>(__builtin_rintf(sign * sum));
    if (moves == 0) return;
    // Errors are spread evenly, so this leaves a few times as many candidates as there are moves.
    const float least = std::max(0.0F, 0.5F - static_cast<float>((4 * moves + 4) * group) / static_cast<float>(count));
    candidates_.clear();
    for (size_t start = first; start < first + count; start += group) {
      Candidate candidate{0, start};
      for (size_t index = start; index < start + group; ++index) {
        candidate.excess += sign * errors[index];
        if (sign * errors[index] > sign * errors[candidate.index]) candidate.index = index;
      }
      if (candidate.excess > least && sign * codes[candidate.index] > -127) candidates_.push_back(candidate);
    }
    const auto chosen = candidates_.begin() + static_cast<ptrdiff_t>(std::min(moves, candidates_.size()));
    std::partial_sort(candidates_.begin(), chosen, candidates_.end(),
                      [](const Candidate& a, const Candidate& b) { return a.excess > b.excess; });
    for (auto candidate = candidates_.begin(); candidate != chosen; ++candidate) {
      codes[candidate->index] -= sign;
      errors_[candidate->index] -= sign;
    }
  }

  std::vector<float> errors_;  // In steps.
  std::vector<Candidate> candidates_;
  size_t taps_;
};

// At most 1, and never so small that a weight is ignored for want of samples.
std::vector<float> relative_importance(std::span<const float> importance, size_t depth) {
  std::vector<float> relative(depth, 1);
  const double sum = std::accumulate(importance.begin(), importance.end(), 0.0);
  if (importance.size() != depth || !(sum > 0) || !std::isfinite(sum)) return relative;
  for (size_t index = 0; index < depth; ++index)
    relative[index] = static_cast<float>(importance[index] / sum + 0.05 / static_cast<double>(depth));
  return relative;
}

// Large weights tend to meet large activations, so clipping them costs more than their error says.
kernels::Grid fit_block(const float* weights, const float* importance, size_t count, float* spare) {
  float usual = 0;
  for (size_t index = 0; index < count; ++index) usual += __builtin_fabsf(weights[index]) / static_cast<float>(count);
  if (usual == 0) return {};
  for (size_t index = 0; index < count; ++index)
    spare[index] = importance[index] * (1 + __builtin_fabsf(weights[index]) / usual);
  return kernels::search_nibble_grid(weights, spare, count);
}

void put_nibble(uint8_t* bytes, size_t index, int code) { bytes[index / 2] |= code << (index % 2 * 4); }

}  // namespace

float largest_magnitude(const Tensor& floats) {
  uint32_t largest = 0;
  for_each_run(floats, 0, floats.count(), [&](std::span<const float> run) {
    for (const float number : run) {
      const uint32_t magnitude = __builtin_bit_cast(uint32_t, number) & 0x7FFFFFFF;
      if (magnitude > largest) largest = magnitude;
    }
  });
  return std::bit_cast<float>(largest);
}

bool suits_float16(float peak) { return peak == 0 || (peak >= 0x1p-12F && peak <= 65504); }

// The heap would hold float16 as float32.
Tensor round_to_float16(const Tensor& floats) {
  const auto encode = [](const Tensor& source, size_t first, size_t count) {
    const Tensor halves = Tensor::uninitialized(Uint16, {static_cast<int64_t>(count)});
    uint16_t* next = halves.as<uint16_t>();
    for_each_run(source, first, first + count, [&](std::span<const float> run) {
      for (const float number : run) *next++ = encode_float16(number);
    });
    return halves;
  };
  auto file = std::make_shared<ByteSource>();
  file->name = "the weights in float16";
  file->size = uint64_t{2} * floats.count();
  file->fill = [encode, source = floats.is_in_heap() ? encode(floats, 0, floats.count()) : floats](
                   uint64_t offset, std::span<std::byte> target) {
    const auto first = static_cast<size_t>(offset / 2);
    const Tensor halves = source.is_in_heap() ? source.view(Uint16, {}, 2 * first)
                                              : encode(source, first, divide_up(offset % 2 + target.size(), 2));
    std::copy_n(halves.data() + offset % 2, target.size(), target.data());
    return true;
  };
  return Tensor::in_file(Float16, floats.shape(), std::move(file), 0);
}

RoundedWeights round_to_bytes(const Tensor& floats, size_t axis, ElementType type,
                              std::span<const float> least_scales) {
  Channels channels(floats, axis);
  const auto [outer, count, inner] = channels.layout;
  const RoundedWeights rounded{Tensor::uninitialized(type, floats.shape()),
                               Tensor::uninitialized(Float32, {static_cast<int64_t>(count)})};
  const size_t taps = axis == 0 && floats.rank() > 2 ? inner / floats.dim(1) : 1;
  const int zero = type == Uint8 ? kUnsignedZero : 0;
  BalancedRounding rounding(channels.depth(), taps);
  for (size_t channel = 0; channel < count; ++channel) {
    const std::span<const float> weights = channels[channel];
    float scale = kernels::search_byte_scale(weights.data(), weights.size());
    if (!least_scales.empty()) scale = std::max(scale, least_scales[channel]);
    if (scale == 0) scale = 1;
    rounded.scales.as<float>()[channel] = scale;
    rounding.round(weights, scale);
    const float* code = rounding.codes.data();
    uint8_t* const to = rounded.codes.as<uint8_t>() + channel * inner;
    for (size_t run = 0; run < outer; ++run) {
      for (size_t index = 0; index < inner; ++index)
        to[run * count * inner + index] = static_cast<uint8_t>(static_cast<int>(*code++) + zero);
    }
  }
  return rounded;
}

RoundedWeights round_to_nibbles(const Tensor& floats, size_t axis, size_t block_size,
                                std::span<const float> importance) {
  Channels channels(floats, axis);
  const size_t depth = channels.depth();
  const size_t blocks = divide_up(depth, block_size);
  const auto count = static_cast<int64_t>(channels.count());
  const RoundedWeights rounded{
      Tensor::zeros(Uint8, {count, static_cast<int64_t>(blocks), static_cast<int64_t>(block_size / 2)}),
      Tensor::uninitialized(floats.type(), {count, static_cast<int64_t>(blocks)}),
      Tensor::zeros(Uint8, {count, static_cast<int64_t>(divide_up(blocks, 2))})};
  const std::vector<float> relative = relative_importance(importance, depth);
  std::vector<float> spare(block_size);
  for (size_t channel = 0; channel < channels.count(); ++channel) {
    const float* const weights = channels[channel].data();
    uint8_t* const codes = rounded.codes.as<uint8_t>() + channel * blocks * block_size / 2;
    for (size_t block = 0; block < blocks; ++block) {
      const size_t first = block * block_size;
      const size_t end = std::min(first + block_size, depth);
      auto [scale, zero_point] = fit_block(weights + first, &relative[first], end - first, spare.data());
      if (floats.type() == Float16) scale = decode_narrow_float(Float16, encode_float16(scale));
      rounded.scales.as<float>()[channel * blocks + block] = scale;
      put_nibble(rounded.zero_points.as<uint8_t>() + channel * divide_up(blocks, 2), block, zero_point);
      for (size_t index = first; index < end && scale > 0; ++index) {
        const float code = __builtin_rintf(weights[index] / scale) + static_cast<float>(zero_point);
        put_nibble(codes, index, code < 0 ? 0 : code > 15 ? 15 : static_cast<int>(code));
      }
    }
  }
  return rounded;
}

}  // namespace tenrec
