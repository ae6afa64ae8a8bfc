#include <algorithm>
#include <cmath>
#include <optional>

#include "base/checked.h"
#include "kernels/convolution/convolution.h"
#include "kernels/convolution/planar.h"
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
// so those aren't nested, and one that would gain this many weights has them transformed late instead.
constexpr double kMostGrowth = 4;
constexpr double kHugeFilter = 1 << 20;
constexpr double kMostAddedWeights = 500'000;
constexpr double kLateWeightCost = 0.5;  // For one weight at one point, for each block of outputs.
constexpr size_t kSmallFilter = 1 << 17;

constexpr size_t kUsualSide = 60;
constexpr size_t kUsualLength = 1000;

// Dot products do less with each load, and other panels round up to whole vectors.
double lanes_for(double outputs) {
  return outputs <= kMostDotColumns ? 2.3 * outputs : std::ceil(outputs / kLanes) * kLanes;
}

bool suits_depthwise(const Convolution& convolution) {
  constexpr size_t kMostInputs = 8;
  // Pixels a multiple of this many floats apart push each other out of the cache, before all their inputs are read.
  constexpr size_t kClashingStep = 512;
  const size_t inputs = convolution.group_inputs;
  if (convolution.groups == 1 || inputs == 0 || convolution.output_channels() < kLanes) return false;
  if (inputs == 1) return true;
  const ConvolutionAxis& along = convolution.axes.back();
  return convolution.group_outputs == kLanes && inputs <= kMostInputs && along.taps == 3 && along.stride <= 2 &&
         convolution.input_channels() * along.stride % kClashingStep != 0;
}

// The planar method's cost for one pixel of one group, if it clearly beats the direct one's.
std::optional<double> planar_cost(const Convolution& convolution) {
  constexpr size_t kMostChannels = 16;
  constexpr size_t kMostTaps = 512;
  constexpr double kRunCost = 4;          // For starting a run of the direct method.
  constexpr double kTransposeCost = 0.8;  // For one float.
  constexpr double kLineCost = 40;        // For finding a line of taps.
  const ConvolutionAxis& along = convolution.axes.back();
  const size_t taps = convolution.taps();
  if (convolution.group_inputs == 0 || convolution.group_inputs > 2 * kMostChannels || convolution.group_outputs == 0 ||
      convolution.group_outputs >= kMostChannels || taps == 1 || taps > kMostTaps)
    return std::nullopt;
  const auto inputs = static_cast<double>(convolution.group_inputs);
  const auto outputs = static_cast<double>(convolution.group_outputs);
  const double products = static_cast<double>(taps) * inputs / kProductsPerCycle;
  const size_t lines = taps / along.taps;
  const size_t runs = convolution.groups == 1 && along.dilation == 1 ? lines : taps;
  const double direct = products * lanes_for(outputs) + kRunCost * static_cast<double>(runs);

  const size_t length = along.output == 0 ? kUsualSide : along.output;
  const size_t rows = planar_rows(convolution.group_outputs);
  const size_t copies = divide_up(lines, 3) * (along.stride == 1 ? 1 : along.taps);
  const double whole_line =
      products * std::max(outputs, 1.4) * static_cast<double>(round_up(length, kPlanarWidths[rows - 1])) +
      kLineCost * static_cast<double>(lines + 4);
  const double planar =
      whole_line / static_cast<double>(length) + kTransposeCost * (inputs * static_cast<double>(copies) + outputs);
  return planar * kLeastGain < direct ? std::optional(planar) : std::nullopt;
}

class CostModel {
 public:
  CostModel(const Convolution& convolution, size_t axis)
      : rows_(convolution.axes[axis]),
        columns_(axis + 1 < convolution.axes.size() ? convolution.axes.back() : ConvolutionAxis{}),
        inputs_(static_cast<double>(convolution.group_inputs)),
        outputs_(static_cast<double>(convolution.group_outputs)),
        lanes_(lanes_for(outputs_)),
        weights_(static_cast<double>(convolution.taps()) * inputs_ * outputs_) {
    for (size_t outer = 0; outer < axis; ++outer) {
      images_ *= static_cast<double>(std::max<size_t>(convolution.axes[outer].output, 1));
    }
    if (rows_.output == 0) rows_.output = columns_.output == 1 ? kUsualLength : kUsualSide;
    if (columns_.output == 0) columns_.output = kUsualSide;
  }

  bool can_nest(size_t taps) const {
    return rows_.taps == taps && columns_.taps == taps && columns_.stride == 1 && columns_.dilation == 1;
  }

  double pixels() const { return images_ * pieces(rows_.output, 1) * pieces(columns_.output, 1); }
  double direct() const { return products(pixels(), weights_); }

  double growth(const WinogradChoice& choice) const {
    const auto points = static_cast<double>(choice.outputs + choice.taps - 1);
    return pieces(rows_.taps, choice.taps) * points / static_cast<double>(rows_.taps) *
           (choice.nested ? points / static_cast<double>(choice.taps) : 1);
  }

  bool is_late(const WinogradChoice& choice) const {
    return !choice.nested && weights_ * (growth(choice) - 1) > kMostAddedWeights;
  }

  double winograd(const WinogradChoice& choice) const {
    const auto points = static_cast<double>(choice.outputs + choice.taps - 1);
    const double chunks = pieces(rows_.taps, choice.taps);
    const double grown = weights_ * growth(choice);
    if (growth(choice) > kMostGrowth || (choice.nested && weights_ > kHugeFilter)) return INFINITY;

    const double bands =
        images_ * std::min(pieces(rows_.output, 1),
                           pieces(rows_.output, choice.outputs * rows_.dilation) * static_cast<double>(rows_.dilation));
    const double items = bands * pieces(columns_.output, choice.nested ? choice.outputs : 1);
    const double item_points = points * (choice.nested ? points + static_cast<double>(choice.outputs) : 1);
    const double point_floats =
        chunks * static_cast<double>(columns_.stride) * inputs_ + std::max<double>(outputs_, kLanes);
    const double late =
        std::ceil(items / kMostBlockRows) * grown * kLateWeightCost - (grown - weights_) * kWeightFetchCost;
    return kStartCost + pixels() * kGuardCost + bands * kBandCost +
           items * item_points * point_floats * kTransformCost + products(items, grown) + (choice.late ? late : 0);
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

// Nesting eight points would be faster still on large images, but loses another digit.
constexpr WinogradChoice kChoices[] = {{0, 2, 3, false}, {0, 4, 3, false}, {0, 6, 3, false},
                                       {0, 5, 4, false}, {0, 4, 5, false}, {0, 5, 2, false},
                                       {0, 2, 3, true},  {0, 4, 3, true},  {0, 3, 2, true}};

std::optional<WinogradChoice> best_winograd(const Convolution& convolution, std::optional<double> planar) {
  size_t axis = 0;
  while (axis < convolution.axes.size() && convolution.axes[axis].taps == 1) ++axis;
  if (axis == convolution.axes.size() || axis + 2 < convolution.axes.size()) return std::nullopt;
  if (convolution.groups != 1 || convolution.group_inputs == 0 || convolution.axes[axis].stride != 1) {
    return std::nullopt;
  }

  const CostModel model(convolution, axis);
  std::optional<WinogradChoice> best;
  double least = (planar ? *planar * model.pixels() : model.direct()) / kLeastGain;
  for (WinogradChoice choice : kChoices) {
    if (choice.nested && !model.can_nest(choice.taps)) continue;
    choice.axis = axis;
    choice.late = model.is_late(choice);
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

// Late weights serve every transform of their taps, so each size gets its own choice among those.
class LateMethod final : public ConvolutionMethod {
 public:
  LateMethod(const Convolution& convolution, const WinogradChoice& choice)
      : winograd_(winograd_convolution(convolution, choice)), choice_(choice) {}

  size_t packed_size() const override { return winograd_->packed_size(); }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t piece) const override {
    return winograd_->pack_piece(weights, layout, packed, piece);
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    const CostModel model(convolution, choice_.axis);
    WinogradChoice best = choice_;
    for (const WinogradChoice& other : kChoices) {
      WinogradChoice choice = choice_;
      choice.outputs = other.outputs;
      if (other.taps == choice_.taps && model.winograd(choice) < model.winograd(best)) best = choice;
    }
    return winograd_convolution(convolution, best)->plan(convolution);
  }

 private:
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
  if (suits_depthwise(convolution)) return depthwise_convolution(convolution);
  const std::optional<double> planar = planar_cost(convolution);
  const std::optional<WinogradChoice> choice =
      use == WeightUse::ManyRuns ? best_winograd(convolution, planar) : std::nullopt;
  if (!choice) return planar ? planar_convolution(convolution) : direct_convolution(convolution);
  if (choice->late) return std::make_unique<LateMethod>(convolution, *choice);
  const bool is_small = convolution.taps() * convolution.group_inputs * convolution.group_outputs <= kSmallFilter;
  if (is_small && convolution.axes[choice->axis].output == 0)
    return std::make_unique<EitherMethod>(convolution, *choice);
  return winograd_convolution(convolution, *choice);
}

}  // namespace tenrec::kernels
