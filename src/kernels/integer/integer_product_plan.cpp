#include <algorithm>
#include <memory>

#include "kernels/integer/blocks.h"
#include "kernels/integer/direct.h"
#include "kernels/integer/integer_product.h"
#include "kernels/integer/long_winograd.h"
#include "kernels/integer/quads.h"
#include "kernels/integer/winograd.h"

namespace tenrec::kernels {
namespace {

// Both give the same sums, and only the weights tell which is faster.
class QuadOrDirectPlan {
 public:
  explicit QuadOrDirectPlan(const Convolution& convolution) : quads_(convolution), direct_(convolution) {}

  size_t scratch_bytes() const { return std::max(quads_.scratch_bytes(), direct_.scratch_bytes()); }
  void operator()(const IntegerOperands& operands) const {
    quads_.pays(operands) ? quads_(operands) : direct_(operands);
  }

 private:
  QuadPlan quads_;
  IntegerDirectPlan direct_;
};

template <class Plan>
IntegerPlan plan_as(const Convolution& convolution) {
  auto plan = std::make_unique<const Plan>(convolution);
  return {.scratch_bytes = plan->scratch_bytes(),
          .run = [plan = std::move(plan)](const IntegerOperands& operands) { (*plan)(operands); }};
}

}  // namespace

IntegerPacking::IntegerPacking(const Convolution& convolution)
    : is_depthwise(convolution.groups > 1 && convolution.group_inputs == 1 && convolution.group_outputs == 1),
      groups(is_depthwise ? 1 : convolution.groups),
      inputs(convolution.group_inputs),
      columns(is_depthwise ? convolution.groups : convolution.group_outputs),
      run_taps(is_depthwise                                           ? convolution.taps()
               : groups == 1 && convolution.axes.back().dilation == 1 ? convolution.axes.back().taps
                                                                      : 1),
      runs(inputs == 0 ? 0 : convolution.taps() / run_taps),
      run_length(checked_size(run_taps, inputs)),
      panel_bytes(checked_size(runs, divide_up(run_length, 2), kPairValues)),
      group_bytes(checked_size(divide_up(columns, kPanelColumns), panel_bytes)) {}

size_t IntegerPacking::bytes() const { return checked_size(groups, group_bytes); }

IntegerPlan plan_integer_convolution(const Convolution& convolution) {
  if (suits_integer_quads(convolution)) return plan_as<QuadOrDirectPlan>(convolution);
  if (suits_integer_winograd(convolution)) return plan_as<IntegerWinogradPlan>(convolution);
  if (suits_long_winograd(convolution)) return plan_as<LongWinogradPlan>(convolution);
  return plan_as<IntegerDirectPlan>(convolution);
}

}  // namespace tenrec::kernels
