#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/planar.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

// A cache line of each pixel is taken at once.
constexpr size_t kPieceChannels = 16;
// The widths of all tiles divide this.
constexpr size_t kLongestPiece = 96;

class PlanarMethod final : public ConvolutionMethod {
 public:
  explicit PlanarMethod(const Convolution& convolution)
      : groups_(convolution.groups),
        inputs_(convolution.group_inputs),
        outputs_(convolution.group_outputs),
        taps_(convolution.taps()) {}

  size_t packed_size() const override { return checked_size(checked_size(groups_, taps_), inputs_, outputs_); }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t /*piece*/) const override {
    for (size_t group = 0; group < groups_; ++group, weights += layout.group_stride) {
      for (const size_t tap : layout.tap_offsets) {
        for (size_t index = 0; index < inputs_ * outputs_; ++index)
          *packed++ = weights[tap + index / outputs_ * layout.input_stride + index % outputs_ * layout.output_stride];
      }
    }
    return false;
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    auto plan = std::make_unique<const PlanarPlan>(convolution);
    return {.scratch_size = plan->scratch_size(),
            .run = [plan = std::move(plan)](const ConvolutionOperands& operands) { (*plan)(operands); }};
  }

 private:
  size_t groups_;
  size_t inputs_;
  size_t outputs_;
  size_t taps_;
};

}  // namespace

PlanarPlan::PlanarPlan(const Convolution& convolution)
    : lines_(convolution),
      groups_(convolution.groups),
      inputs_(convolution.group_inputs),
      outputs_(convolution.group_outputs),
      taps_(convolution.taps()),
      piece_groups_(std::clamp<size_t>(kPieceChannels / std::max(inputs_, outputs_), 1, groups_)),
      piece_length_(std::min(kLongestPiece, lines_.inner.output)) {
  const ConvolutionAxis& inner = lines_.inner;
  const size_t reach = (inner.taps - 1) * inner.dilation;
  taps_share_planes_ = inner.stride == 1 && inner.dilation <= piece_length_;
  result_stride_ = 0;
  for (const size_t width : kPlanarWidths) result_stride_ = std::max(result_stride_, round_up(piece_length_, width));
  // The zeros at a plane's end are written as whole vectors.
  plane_stride_ = checked_size(round_up(uint64_t{result_stride_} + (taps_share_planes_ ? reach : 0), kLanes) + kLanes);
  line_floats_ = checked_size(taps_share_planes_ ? 1 : inner.taps, piece_groups_ * inputs_, plane_stride_);

  const auto after = [](size_t start, size_t count, size_t bytes) {
    constexpr size_t kCacheLine = 64;
    return checked_size(start + round_up<uint64_t>(checked_size(count, bytes), kCacheLine) / sizeof(float));
  };
  runs_at_ = after(0, lines_.outer_taps, sizeof(size_t));
  planes_at_ = after(runs_at_, taps_, sizeof(PlanarRun));
  results_at_ = after(planes_at_, checked_size(lines_.outer_taps, line_floats_), sizeof(float));
  thread_scratch_ =
      after(results_at_, checked_size(round_up(piece_groups_ * outputs_, kLanes), result_stride_), sizeof(float));
}

size_t PlanarPlan::scratch_size() const { return checked_size(thread_count(), thread_scratch_); }

// Lines that are a dilation apart read the same ones, so they follow each other.
size_t PlanarPlan::line_in_turn(size_t turn) const {
  if (lines_.outer.empty()) return turn;
  const ConvolutionAxis& axis = lines_.outer.back();
  const size_t shorter = axis.output / axis.dilation;
  const size_t longer_sets = axis.output % axis.dilation;
  const size_t place = turn % axis.output;
  const size_t in_longer = longer_sets * (shorter + 1);
  const size_t set = place < in_longer ? place / (shorter + 1) : longer_sets + (place - in_longer) / shorter;
  return turn - place + set + (place - set * shorter - std::min(set, longer_sets)) * axis.dilation;
}

std::unique_ptr<ConvolutionMethod> planar_convolution(const Convolution& convolution) {
  return std::make_unique<PlanarMethod>(convolution);
}

}  // namespace tenrec::kernels
