#include "formats/ort/block_size.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "formats/ort/rewriting.h"

namespace tenrec::ort {
namespace {

constexpr int64_t kNarrow = 8;
constexpr int64_t kWide = 16;
constexpr int64_t kUnknown = 0;

// In standard deviations of a fair coin's lead, which chance reaches once in 500 million.
constexpr double kDecisiveLead = 6;

std::optional<int64_t> declared_channels(const Value& image, size_t axis = 1) {
  if (!image.has_rank() || image.rank() != 4 || !image.dims()[axis].is_number()) return std::nullopt;
  return image.dims()[axis].number();
}

int64_t block_shown_by_padding(std::optional<int64_t> channels, std::optional<int64_t> padded) {
  if (padded && *padded % kWide != 0) return kNarrow;
  return padded && channels && *padded - kNarrow >= *channels ? kWide : kUnknown;
}

int64_t block_shown_by(const Node& node, const std::vector<bool>& is_blocked) {
  if (node.input(0) == nullptr || node.output() == nullptr) return kUnknown;
  const Value& input = *node.input(0);
  if (node.is("Reshape") && is_blocked[input.id()]) {
    const Value& target = required_input(node, 1);
    const bool has_blocks =
        target.is_constant() && target.element() == ElementType::Int64 && target.initializer.count() == 5;
    return has_blocks ? target.initializer.loaded().to_ints()[4] : kUnknown;
  }
  if (node.domain != kBlockedDomain) return kUnknown;
  if (node.is("ReorderInput"))
    return block_shown_by_padding(channels_entering(node), declared_channels(*node.output()));
  if (node.is("ReorderOutput"))
    return block_shown_by_padding(std::max<int64_t>(node.attributes.integer("channels"), 0), declared_channels(input));
  if (!node.is("Conv")) return kUnknown;
  const Ints& shape = blocked_filter(node).shape();
  if (shape[0] % kWide != 0) return kNarrow;
  // An image of fewer channels than a block is read as it is.
  if (!is_blocked[input.id()]) return shape[1] >= kNarrow ? kWide : kUnknown;
  const Node* entry = produced_by(&input, "ReorderInput");
  if (entry != nullptr && shape[1] > 1 && channels_entering(*entry).value_or(kWide) < kWide) return kNarrow;
  return shape[1] > 1 && shape[1] % kWide != 0 ? kNarrow : kUnknown;
}

// The outputs beyond `channels` have weights of zero, which each block puts elsewhere.
int64_t block_shown_by_zeros(const Tensor& filter, int64_t channels) {
  if (channels < 0 || channels >= filter.shape()[0]) return kUnknown;
  const auto fits = [&](size_t block) {
    const Tensor plain = unblocked(filter, block);
    const auto padding = plain.span<float>().subspan(plain.count() / plain.dim(0) * static_cast<size_t>(channels));
    return std::ranges::all_of(padding, [](float weight) { return weight == 0; });
  };
  const bool fits_narrow = fits(kNarrow);
  return fits_narrow == fits(kWide) ? kUnknown : fits_narrow ? kNarrow : kWide;
}

// How many of a convolution's outputs aren't padding, where that is known. Otherwise -1.
int64_t true_channels(const Node& conv) {
  for (const Use& use : conv.output()->uses()) {
    if (use.node != nullptr && use.node->is("ReorderOutput")) return use.node->attributes.integer("channels");
  }
  return -1;
}

// Where nothing else does, trained weights tell: those of one output channel share a magnitude. Sixteen channels'
// weights lie together either way, and lane `l` of each eight floats belongs to one of two channels. With narrow
// blocks the first half of the run is the one channel's, and with wide blocks every other eight floats are.
class Ballot {
 public:
  void count(const Tensor& filter) {
    const size_t run = filter.count() / filter.dim(0) * kWide;
    for (size_t start = 0; start < filter.count(); start += run) {
      const Ints shape{static_cast<int64_t>(run)};
      count_run(filter.view(ElementType::Float32, shape, start * sizeof(float)).loaded().span<float>());
    }
  }

  int64_t winner() const {
    if (std::abs(narrow_ - wide_) <= kDecisiveLead * std::sqrt(narrow_ + wide_)) return kUnknown;
    return narrow_ > wide_ ? kNarrow : kWide;
  }

 private:
  using Lanes = std::array<double, kNarrow>;

  // For each lane, how far two sides differ beyond what they do in all lanes, which comes of the input channels.
  static Lanes contrasts(const std::array<Lanes, 2>& sides) {
    constexpr double kTiny = 1e-30;
    Lanes ratios;
    double mean = 0;
    for (size_t lane = 0; lane < kNarrow; ++lane) {
      ratios[lane] = std::log((sides[0][lane] + kTiny) / (sides[1][lane] + kTiny));
      mean += ratios[lane] / kNarrow;
    }
    for (double& ratio : ratios) ratio = std::abs(ratio - mean);
    return ratios;
  }

  void count_run(std::span<const float> weights) {
    std::array<Lanes, 2> by_half{};
    std::array<Lanes, 2> by_turn{};
    for (size_t index = 0; index < weights.size(); ++index) {
      by_half[index < weights.size() / 2 ? 0 : 1][index % kNarrow] += std::abs(weights[index]);
      by_turn[index / kNarrow % 2][index % kNarrow] += std::abs(weights[index]);
    }
    const Lanes if_narrow = contrasts(by_half);
    const Lanes if_wide = contrasts(by_turn);
    for (size_t lane = 0; lane < kNarrow; ++lane) {
      narrow_ += if_narrow[lane] > if_wide[lane] ? 1 : 0;
      wide_ += if_wide[lane] > if_narrow[lane] ? 1 : 0;
    }
  }

  double narrow_ = 0;
  double wide_ = 0;
};

}  // namespace

const Tensor& blocked_filter(const Node& conv) {
  const Value& weights = required_input(conv, 1);
  const Tensor& filter = weights.initializer;
  require(weights.is_constant() && filter.type() == ElementType::Float32 && filter.rank() == 4 && filter.count() > 0,
          "the weights of Conv node \"{}\" must be a constant of float32 with four axes", conv.name());
  return filter;
}

// Stored as [O / block][I / block][H][W][i][o], or with fewer inputs than a block as [O / block][I][H][W][o].
Tensor unblocked(const Tensor& filter, size_t block) {
  const Tensor stored = filter.loaded();
  Tensor plain = Tensor::uninitialized(ElementType::Float32, stored.shape());
  const size_t inputs = stored.dim(1);
  const size_t taps = stored.dim(2) * stored.dim(3);
  const size_t input_block = inputs < block ? 1 : block;
  float* next = plain.as<float>();
  for (size_t output = 0; output < stored.dim(0); ++output) {
    const float* weights = stored.as<float>() + output / block * block * inputs * taps + output % block;
    for (size_t input = 0; input < inputs; ++input) {
      const size_t first = input / input_block * input_block * taps + input % input_block;
      for (size_t tap = 0; tap < taps; ++tap) *next++ = weights[(first + tap * input_block) * block];
    }
  }
  return plain;
}

std::optional<int64_t> channels_entering(const Node& reorder) {
  return declared_channels(required_input(reorder, 0), reorder.attributes.flag("channels_last") ? 3 : 1);
}

std::vector<bool> blocked_values(const Graph& graph) {
  std::vector<bool> is_blocked(graph.value_id_limit());
  for (const Node& node : graph.nodes()) {
    const bool passes_on = node.input(0) != nullptr && is_blocked[node.input(0)->id()];
    if (node.output() != nullptr)
      is_blocked[node.output()->id()] = node.domain == kBlockedDomain ? !node.is("ReorderOutput") : passes_on;
  }
  return is_blocked;
}

int64_t find_block_size(std::span<Graph* const> graphs) {
  std::vector<const Node*> convs;
  std::unordered_set<const Tensor*> filters;
  for (const Graph* graph : graphs) {
    const std::vector<bool> is_blocked = blocked_values(*graph);
    for (const Node& node : graph->nodes()) {
      if (const int64_t block = block_shown_by(node, is_blocked); block != kUnknown) {
        require(block == kNarrow || block == kWide, "node \"{}\" has channels in blocks of {}", node.name(), block);
        return block;
      }
      if (is_blocked_conv(node) && filters.insert(&blocked_filter(node)).second) convs.push_back(&node);
    }
  }
  // Pooling alone is the same with either.
  if (filters.empty()) return kNarrow;
  Ballot ballot;
  for (const Node* conv : convs) {
    const Tensor& filter = blocked_filter(*conv);
    if (const int64_t block = block_shown_by_zeros(filter, true_channels(*conv)); block != kUnknown) return block;
    // A depthwise filter's halves differ by where their taps are.
    if (filter.dim(1) > 1) ballot.count(filter);
  }
  if (const int64_t block = ballot.winner(); block != kUnknown) return block;
  fail(
      ErrorCode::Unsupported,
      "the model's weights are in ONNX Runtime's NCHWc layout, in blocks that depend on the processor that saved them, "
      "and the file doesn't show which. Convert it again without `--target_platform amd64`, or use the .onnx file");
}

}  // namespace tenrec::ort
