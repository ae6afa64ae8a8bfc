#include <cmath>

#include "kernels/sampling/filter_sweep.h"

namespace tenrec::kernels {

void combine_float64(const Filter& filter, const Sweep& sweep) {
  const size_t length = sweep.slice_bytes / sizeof(double);
  const auto* weights = static_cast<const double*>(sweep.weights);
  for_each_output<double>(filter, sweep, [&](const Taps& taps, const double* x, double* y) {
    for (size_t at = 0; at < length; ++at) {
      double result = filter.combine == Combine::Max ? x[at] : 0;
      for (size_t tap = 0; tap < taps.count; ++tap) {
        const double value = x[tap * sweep.dilation * length + at];
        if (filter.combine != Combine::Max) {
          result += filter.combine == Combine::Mean ? value : value * weights[taps.weights + tap];
        } else if (value > result || std::isnan(value)) {
          result = value;
        }
      }
      y[at] = filter.combine == Combine::Mean ? result / taps.divisor : result;
    }
  });
}

}  // namespace tenrec::kernels
