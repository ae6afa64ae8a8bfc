#include "kernels/sampling/separable_filter.h"

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

constexpr double kFill = 7;

std::minstd_rand generator;

// Windows that mostly move forwards, with some that jump back and some without taps.
FilterAxis random_axis(Combine combine) {
  FilterAxis axis{.outer = 1 + generator() % 2, .input = 1 + generator() % 14};
  if (combine == Combine::Max || combine == Combine::Mean) axis.dilation += generator() % 2;
  axis.outputs.resize(1 + generator() % 16);
  for (size_t output = 0; output < axis.outputs.size(); ++output) {
    Taps& taps = axis.outputs[output];
    if (generator() % 12 == 0) continue;
    taps.first = generator() % 8 == 0 ? generator() % axis.input : output * axis.input / axis.outputs.size();
    const size_t room = (axis.input - 1 - taps.first) / axis.dilation + 1;
    taps.count = combine == Combine::Copy ? 1 : 1 + generator() % std::min<size_t>(room, 3);
    taps.divisor = taps.count;
    taps.weights = axis.weights.size();
    for (size_t tap = 0; tap < taps.count; ++tap)
      axis.weights.push_back(2.0 * (tap + 1) / (taps.count * (taps.count + 1)));
  }
  return axis;
}

// One whole pass over [lines, axis.input, inner].
std::vector<double> filter_plainly(Combine combine, const FilterAxis& axis, size_t lines,
                                   const std::vector<double>& x) {
  const size_t inner = x.size() / lines / axis.input;
  std::vector<double> y;
  for (size_t line = 0; line < lines; ++line) {
    for (const Taps& taps : axis.outputs) {
      for (size_t at = 0; at < inner; ++at) {
        double result = taps.count == 0 ? kFill : combine == Combine::Max ? -INFINITY : 0;
        for (size_t tap = 0; tap < taps.count; ++tap) {
          const double value = x[(line * axis.input + taps.first + tap * axis.dilation) * inner + at];
          if (combine == Combine::Max) {
            result = std::isnan(value) ? value : std::max(result, value);
          } else {
            result += combine == Combine::Mean ? value / taps.divisor : value * axis.weights[taps.weights + tap];
          }
        }
        y.push_back(result);
      }
    }
  }
  return y;
}

template <class T>
void check_random_filter(Combine combine, size_t axes, size_t channels) {
  Filter filter{.combine = combine, .element_size = sizeof(T), .channels = channels};
  std::copy_n(std::bit_cast<std::array<std::byte, sizeof(T)>>(T{kFill}).begin(), sizeof(T), filter.fill.begin());
  size_t count = channels;
  while (filter.axes.size() < axes) {
    filter.axes.push_back(random_axis(combine));
    count *= filter.axes.back().outer * filter.axes.back().input;
  }
  auto x = GuardedFloats<T>::random(count);
  x[generator() % count] = NAN;
  x[generator() % count] = INFINITY;

  std::vector<double> dense(x.data(), x.data() + count);
  size_t pixels = 1;
  for (const FilterAxis& axis : filter.axes) {
    dense = filter_plainly(combine, axis, pixels * axis.outer, dense);
    pixels *= axis.outer * axis.outputs.size();
  }

  const FilterPlan plan(filter);
  const size_t stride = channels + (plan.accepts_pixel_stride() ? generator() % 3 : 0);
  std::vector<double> expected(pixels * stride, GuardedFloats<T>::kMarker);
  for (size_t at = 0; at < dense.size(); ++at) expected[at / channels * stride + at % channels] = dense[at];
  GuardedFloats<T> y(expected.size());
  const Buffer scratch(plan.scratch_bytes());
  plan.run(x.bytes(), y.bytes(), stride, scratch.data());
  y.check(expected, combine == Combine::Copy || combine == Combine::Max ? 0 : 32 * std::numeric_limits<T>::epsilon());
}

TEST_CASE("a separable filter equals one plain pass for each axis") {
  for (const Combine combine : {Combine::Copy, Combine::Max, Combine::Mean, Combine::WeightedSum}) {
    for (size_t channels = 1; channels <= 35; ++channels) {
      for (const size_t axes : {1, 2, 2, 2, 3}) {
        INFO("combine ", static_cast<int>(combine), ", ", axes, " axes, ", channels, " channels");
        check_random_filter<float>(combine, axes, channels);
        if (channels < 4) check_random_filter<double>(combine, axes, channels);
      }
    }
  }
}

template <class Byte>
void check_largest_bytes(size_t channels) {
  const FilterPlan plan({.combine = Combine::Max,
                         .element_size = 1,
                         .is_signed = std::is_signed_v<Byte>,
                         .axes = {{.input = 3, .outputs = {{0, 3}}}},
                         .channels = channels});
  std::vector<Byte> x(3 * channels + kBufferSlack);
  for (Byte& value : x) value = static_cast<Byte>(generator());
  std::vector<Byte> y(channels + 16, 7);
  std::vector<Byte> expected = y;
  for (size_t at = 0; at < channels; ++at) expected[at] = std::max({x[at], x[channels + at], x[2 * channels + at]});
  plan.run(reinterpret_cast<std::byte*>(x.data()), reinterpret_cast<std::byte*>(y.data()), channels, nullptr);
  CHECK(y == expected);
}

TEST_CASE("the largest of some bytes is found, signed or not") {
  for (size_t channels = 1; channels <= 35; ++channels) {
    check_largest_bytes<int8_t>(channels);
    check_largest_bytes<uint8_t>(channels);
  }
}

TEST_CASE("a copying filter moves single bytes") {
  const FilterPlan plan({.element_size = 1,
                         .axes = {{.input = 2, .outputs = {{1, 1}, {}, {0, 1}}}},
                         .channels = 3,
                         .fill = {std::byte{'-'}}});
  std::string y(10, '.');
  plan.run(reinterpret_cast<const std::byte*>("abcdef"), reinterpret_cast<std::byte*>(y.data()), 3, nullptr);
  CHECK(y == "def---abc.");
}

}  // namespace
}  // namespace tenrec::kernels
