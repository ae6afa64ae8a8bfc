#include <algorithm>
#include <memory>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/winograd.h"
#include "kernels/convolution/winograd_repair.h"

// The layout of Winograd's weights, and the sizes of its three stages: the transforms, the guard and the repair.
namespace tenrec::kernels {
namespace {

// Rounds up to an odd number of cache lines, so that the points don't compete for one set of the cache.
size_t staggered(size_t floats) {
  constexpr size_t kLine = 16;
  return checked_size((floats / kLine + 2) | 1, kLine);
}

class WinogradMethod final : public ConvolutionMethod, public WinogradScheme {
 public:
  using WinogradScheme::WinogradScheme;

  size_t packed_size() const override { return checked_size(late ? transform.taps : points, point_weights); }

  // Packing is linear, so the taps are packed first, a piece each, and then transformed in place, a slice at a time.
  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t piece) const override {
    const size_t row_stride = column_points * point_weights;
    const size_t taps = layout.tap_offsets.size();
    if (piece < taps) {
      const size_t row = piece / column_taps;
      const size_t column = piece % column_taps;
      // A filter may be shorter than the transform's.
      if (piece == 0 && row_taps < transform.taps) std::fill_n(packed, transform.taps * row_stride, 0.0F);
      float* const point = packed + row % transform.taps * row_stride + (nested ? column * point_weights : 0);
      if (nested || (column == 0 && row < transform.taps)) std::fill_n(point, point_weights, 0.0F);
      pack_rows({.data = weights + layout.tap_offsets[piece],
                 .rows = inputs,
                 .columns = outputs,
                 .row_stride = layout.input_stride,
                 .column_stride = layout.output_stride},
                nested ? 0 : (row / transform.taps * column_taps + column) * inputs, depth, 1, point);
      return !late || piece + 1 < taps;
    }
    constexpr size_t kSlice = 32 << 10;
    const size_t first = (piece - taps) * kSlice;
    const size_t length = std::min(kSlice, point_weights - first);
    for (size_t row = 0; nested && row < transform.taps; ++row)
      transform.transform_weights(packed + row * row_stride + first, point_weights, length);
    for (size_t column = 0; column < column_points; ++column)
      transform.transform_weights(packed + column * point_weights + first, row_stride, length);
    return first + length < point_weights;
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    auto plan = std::make_unique<const WinogradPlan>(*this, convolution);
    auto repair = std::make_unique<const WinogradRepair>(*this, convolution);
    return {.scratch_size = std::max(plan->scratch_size(), repair->scratch_size()),
            .run = [plan = std::move(plan), repair = std::move(repair)](const ConvolutionOperands& operands) {
              (*plan)(operands);
              (*repair)(operands);
            }};
  }
};

}  // namespace

WinogradScheme::WinogradScheme(const Convolution& convolution, const WinogradChoice& choice)
    : transform(winograd_transform(choice.outputs, choice.taps)),
      axis(choice.axis),
      nested(choice.nested),
      late(choice.late),
      inputs(convolution.group_inputs),
      outputs(convolution.group_outputs),
      row_taps(convolution.axes[axis].taps),
      column_taps(convolution.taps() / row_taps),
      chunks(divide_up(row_taps, transform.taps)),
      column_points(nested ? transform.points() : 1),
      points(transform.points() * column_points),
      depth(checked_size(chunks, nested ? 1 : column_taps, inputs)),
      point_weights(round_up(packed_size(depth, outputs), kLanes)) {}

ConvolutionLines WinogradScheme::images_of(Convolution convolution) const {
  convolution.axes.resize(axis + 1);
  return ConvolutionLines(convolution);
}

ConvolutionAxis WinogradScheme::columns_of(const Convolution& convolution) const {
  return axis + 1 < convolution.axes.size() ? convolution.axes.back() : ConvolutionAxis{};
}

WinogradPlan::WinogradPlan(const WinogradScheme& scheme, const Convolution& convolution)
    : WinogradScheme(scheme),
      images_(images_of(convolution)),
      columns_(columns_of(convolution)),
      item_outputs_(nested ? transform.outputs : 1),
      band_items_(divide_up(columns_.output, item_outputs_)) {
  // Outputs a dilation apart share a band, so bands come in interleaved sets.
  const ConvolutionAxis& rows = images_.inner;
  const size_t set = transform.outputs * rows.dilation;
  bands_ = rows.output / set * rows.dilation + std::min(rows.output % set, rows.dilation);
  items_ = images_.count * bands_ * band_items_;

  // A block's transformed inputs and products should stay in the second-level cache.
  constexpr size_t kBlockFloats = size_t{108} * 1024;
  constexpr size_t kNestedStripFloats = 768;
  const size_t item_floats = points * (chunks * columns_.stride * inputs + std::min(outputs, kMostColumns));
  // Transforming the weights again costs more than reading the inputs from the next one.
  height_ = block_rows(items_, late ? 1 : item_floats, kBlockFloats);
  strip_items_ = std::min(band_items_, nested ? kNestedStripFloats / (item_outputs_ * inputs) + 1 : height_);
  strip_stride_ = staggered(checked_size(input_columns(strip_items_), inputs));
  if (!nested && band_items_ == 1) strip_stride_ = checked_size(input_columns(1) * uint64_t{inputs} + kLanes);
  const size_t most_strips = std::min(height_, divide_up(height_, band_items_) + 1);
  input_stride_ = staggered(nested ? checked_size(height_, inputs) : checked_size(most_strips, chunks, strip_stride_));
  product_stride_ = staggered(height_ * std::min(outputs, kMostColumns));

  const auto reserve = [&](size_t count, size_t size) {
    return std::exchange(thread_scratch_, checked_size(checked_add(thread_scratch_, checked_size(count, size))));
  };
  reserve(1, staggered(sizeof(Block) / sizeof(float)));
  zeros_at_ = reserve(1, staggered(strip_stride_));
  inputs_at_ = reserve(points, input_stride_);
  products_at_ = reserve(points, product_stride_);
  between_at_ = reserve(nested ? transform.points() : 0, std::max(strip_stride_, kBetweenStride));
  panel_at_ = reserve(late ? kWidestPanel : 0, depth);

  const bool taps_adjoin = nested || columns_.dilation == 1;
  runs_ = chunks * (taps_adjoin ? 1 : column_taps);
  for (size_t run = 0; run < points * runs_; ++run) {
    const size_t chunk = run % runs_ * chunks / runs_;
    const size_t tap = run % (runs_ / chunks);
    run_offsets_.push_back(run / runs_ * input_stride_ + chunk * strip_stride_ + tap * columns_.dilation * inputs);
  }
}

size_t WinogradPlan::scratch_size() const { return checked_size(thread_count(), thread_scratch_); }

WinogradGuard::WinogradGuard(const WinogradScheme& scheme, const Convolution& convolution)
    : images_(scheme.images_of(convolution)),
      columns_(scheme.columns_of(convolution)),
      channels_(scheme.inputs),
      input_pixels_(convolution.axes[0].input * convolution.axes[0].input_step) {
  const auto span_of = [](const ConvolutionAxis& axis, size_t taps, size_t margin) {
    const auto step = static_cast<int64_t>(axis.dilation);
    const int64_t first = static_cast<ptrdiff_t>(axis.input_position(0, 0));
    return Span{first - static_cast<int64_t>(margin) * step, step, taps + 2 * margin};
  };
  const ConvolutionAxis& rows = images_.inner;
  const size_t margin = scheme.transform.outputs - 1;
  window_ = {span_of(rows, rows.taps, 0), span_of(columns_, columns_.taps, 0)};
  reach_ = {span_of(rows, scheme.chunks * scheme.transform.taps, margin),
            span_of(columns_, columns_.taps, scheme.nested ? margin : 0)};

  const auto with_slack = [](uint64_t bytes) { return checked_size(round_up<uint64_t>(bytes, kAtOnce) + kAtOnce); };
  exponents_at_ = with_slack(convolution.output_pixels());
  planes_at_ = checked_size(uint64_t{exponents_at_} + with_slack(input_pixels_));
  plane_bytes_ = with_slack(uint64_t{rows.output} * std::max(columns_.input, unstrided_columns()));
  scratch_bytes_ = checked_size(planes_at_ + uint64_t{3} * plane_bytes_);
}

WinogradRepair::WinogradRepair(const WinogradScheme& scheme, const Convolution& convolution)
    : WinogradScheme(scheme),
      guard_(scheme, convolution),
      images_(images_of(convolution)),
      columns_(columns_of(convolution)),
      pixels_(convolution.output_pixels()),
      plain_depth_(checked_size(transform.taps * chunks, column_taps, inputs)),
      window_stride_(plain_depth_ + kLanes),
      threads_at_(guard_.scratch_bytes() / sizeof(float)),
      windows_at_(checked_size(window_stride_, kWidestPanel)),
      thread_scratch_(checked_size(window_stride_, kWidestPanel + kWindowsAtOnce)),
      scratch_size_(checked_size(threads_at_ + uint64_t{thread_count()} * thread_scratch_)) {}

std::unique_ptr<ConvolutionMethod> winograd_convolution(const Convolution& convolution, const WinogradChoice& choice) {
  return std::make_unique<WinogradMethod>(convolution, choice);
}

}  // namespace tenrec::kernels
