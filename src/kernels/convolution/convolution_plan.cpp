#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/convolution/convolution.h"
#include "kernels/gemm/row_blocks.h"

// Costs are in cycles, as measured on x86. Only their order matters.
namespace tenrec::kernels {
namespace {

constexpr double kTransformCost = 0.85;   // For one float at one point.
constexpr double kBandCost = 200;         // For finding a band's inputs and outputs.
constexpr double kWeightFetchCost = 0.7;  // For one weight, from memory, once in each run.
constexpr double kGuardCost = 8;          // For judging one output pixel.
constexpr double kStartCost = 2000;
// Winograd takes more memory and rounds worse, so it must win clearly.
constexpr double kLeastGain = 1.15;

// Winograd multiplies the size of a filter by up to four. Most of a large model is a few huge filters on small images,
// where that buys little, so those may grow less.
constexpr double kHugeFilter = 1 << 20;
constexpr double kMostGrowthIfHuge = 1.8;
constexpr size_t kSmallFilter = 1 << 17;

class CostModel {
 public:
  CostModel(const Convolution& convolution, size_t axis)
      : rows_(convolution.axes[axis]),
        columns_(axis + 1 < convolution.axes.size() ? convolution.axes.back() : ConvolutionAxis{}),
        inputs_(static_cast<double>(convolution.group_inputs)),
        outputs_(static_cast<double>(convolution.group_outputs)),
        // Dot products do less with each load, and other panels round up to whole vectors.
        lanes_(outputs_ <= kMostDotColumns ? 2.3 * outputs_ : std::ceil(outputs_ / kLanes) * kLanes),
        weights_(static_cast<double>(convolution.taps()) * inputs_ * outputs_) {
    constexpr size_t kUsualSide = 60;
    constexpr size_t kUsualLength = 1000;
    for (size_t outer = 0; outer < axis; ++outer) {
      images_ *= static_cast<double>(std::max<size_t>(convolution.axes[outer].output, 1));
    }
    if (rows_.output == 0) rows_.output = columns_.output == 1 ? kUsualLength : kUsualSide;
    if (columns_.output == 0) columns_.output = kUsualSide;
  }

  bool can_nest() const {
    return rows_.taps == 3 && columns_.taps == 3 && columns_.stride == 1 && columns_.dilation == 1;
  }

  double direct() const { return products(images_ * pieces(rows_.output, 1) * pieces(columns_.output, 1), weights_); }

  double winograd(const WinogradChoice& choice) const {
    const auto points = static_cast<double>(choice.outputs + choice.taps - 1);
    const double chunks = pieces(rows_.taps, choice.taps);
    const double growth = chunks * points / static_cast<double>(rows_.taps) * (choice.nested ? points / 3 : 1);
    if (weights_ > kHugeFilter && growth > kMostGrowthIfHuge) return INFINITY;

    const double bands =
        images_ * std::min(pieces(rows_.output, 1),
                           pieces(rows_.output, choice.outputs * rows_.dilation) * static_cast<double>(rows_.dilation));
    const double items = bands * pieces(columns_.output, choice.nested ? choice.outputs : 1);
    const double item_points = points * (choice.nested ? points + static_cast<double>(choice.outputs) : 1);
    const double point_floats =
        chunks * static_cast<double>(columns_.stride) * inputs_ + std::max<double>(outputs_, kLanes);
    const double pixels = images_ * pieces(rows_.output, 1) * pieces(columns_.output, 1);
    return kStartCost + pixels * kGuardCost + bands * kBandCost + items * item_points * point_floats * kTransformCost +
           products(items, weights_ * growth);
  }

 private:
  static double pieces(size_t size, size_t piece) {
    return std::ceil(static_cast<double>(size) / static_cast<double>(piece));
  }

  double products(double rows, double weights) const {
    constexpr double kTileRows = 3;
    return weights *
           (std::ceil(rows / kTileRows) * kTileRows * lanes_ / outputs_ / kProductsPerCycle + kWeightFetchCost);
  }

  ConvolutionAxis rows_;
  ConvolutionAxis columns_;
  double inputs_;
  double outputs_;
  double lanes_;
  double weights_;
  double images_ = 1;
};

std::optional<WinogradChoice> best_winograd(const Convolution& convolution) {
  size_t axis = 0;
  while (axis < convolution.axes.size() && convolution.axes[axis].taps == 1) ++axis;
  if (axis == convolution.axes.size() || axis + 2 < convolution.axes.size()) return std::nullopt;
  if (convolution.groups != 1 || convolution.group_inputs == 0 || convolution.axes[axis].stride != 1) {
    return std::nullopt;
  }

  // Nesting eight points would be faster still on large images, but loses another digit.
  constexpr WinogradChoice kChoices[] = {{0, 2, 3, false}, {0, 4, 3, false}, {0, 6, 3, false}, {0, 5, 4, false},
                                         {0, 4, 5, false}, {0, 2, 3, true},  {0, 4, 3, true}};
  const CostModel model(convolution, axis);
  std::optional<WinogradChoice> best;
  double least = model.direct() / kLeastGain;
  for (WinogradChoice choice : kChoices) {
    if (choice.nested && !model.can_nest()) continue;
    choice.axis = axis;
    if (const double cost = model.winograd(choice); cost < least) {
      least = cost;
      best = choice;
    }
  }
  return best;
}

// A streaming model leaves its lengths open and then runs on a few positions, where Winograd only multiplies the
// weights to fetch. So a small filter for an input of unknown size is packed both ways.
class EitherMethod final : public ConvolutionMethod {
 public:
  EitherMethod(const Convolution& convolution, const WinogradChoice& choice)
      : direct_(direct_convolution(convolution)),
        winograd_(winograd_convolution(convolution, choice)),
        choice_(choice) {}

  size_t packed_size() const override { return direct_->packed_size() + winograd_->packed_size(); }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t piece) const override {
    if (piece == 0) direct_->pack(weights, layout, packed);
    return winograd_->pack_piece(weights, layout, packed + direct_->packed_size(), piece);
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    const CostModel model(convolution, choice_.axis);
    if (model.direct() < model.winograd(choice_) * kLeastGain) return direct_->plan(convolution);
    ConvolutionPlan plan = winograd_->plan(convolution);
    return {.scratch_size = plan.scratch_size,
            .run = [run = std::move(plan.run), offset = direct_->packed_size()](ConvolutionOperands operands) {
              operands.packed += offset;
              run(operands);
            }};
  }

 private:
  std::unique_ptr<ConvolutionMethod> direct_;
  std::unique_ptr<ConvolutionMethod> winograd_;
  WinogradChoice choice_;
};

}  // namespace

size_t Convolution::taps() const {
  size_t count = 1;
  for (const ConvolutionAxis& axis : axes) count *= axis.taps;
  return count;
}

size_t Convolution::output_pixels() const {
  size_t count = 1;
  for (const ConvolutionAxis& axis : axes) count *= axis.output;
  return count;
}

bool has_written_filter(std::span<const float> weights, size_t inputs, size_t outputs, const WeightLayout& layout) {
  constexpr float kFinestFraction = 256;
  constexpr float kLargestWhole = 1 << 16;
  // Training leaves dead filters, whose few remaining weights may be equal too.
  constexpr float kNegligible = 1e-6F;
  const size_t taps = layout.tap_offsets.size();
  for (size_t output = 0; output < outputs; ++output) {
    float size = 0;
    bool are_equal = true;
    bool are_short = true;
    for (size_t index = 0; index < inputs * taps && (are_equal || are_short); ++index) {
      const float weight = std::fabs(weights[output * layout.output_stride + index / taps * layout.input_stride +
                                             layout.tap_offsets[index % taps]]);
      if (weight == 0) continue;
      are_equal = are_equal && (size == 0 || weight == size);
      are_short =
          are_short && weight <= kLargestWhole && std::trunc(weight * kFinestFraction) == weight * kFinestFraction;
      size = weight;
    }
    if (size > kNegligible && (are_equal || are_short)) return true;
  }
  return false;
}

std::unique_ptr<ConvolutionMethod> choose_convolution_method(const Convolution& convolution, WeightUse use) {
  if (convolution.groups > 1 && convolution.group_inputs == 1 && convolution.output_channels() >= kLanes) {
    return depthwise_convolution(convolution);
  }
  const std::optional<WinogradChoice> choice = use == WeightUse::ManyRuns ? best_winograd(convolution) : std::nullopt;
  if (!choice) return direct_convolution(convolution);
  const bool is_small = convolution.taps() * convolution.group_inputs * convolution.group_outputs <= kSmallFilter;
  if (is_small && convolution.axes[choice->axis].output == 0)
    return std::make_unique<EitherMethod>(convolution, *choice);
  return winograd_convolution(convolution, *choice);
}

}  // namespace tenrec::kernels
