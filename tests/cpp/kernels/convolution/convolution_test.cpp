#include "kernels/convolution/convolution.h"

#include <numeric>

#include "base/text.h"
#include "kernels/product_checks.h"

namespace tenrec::kernels::products {
namespace {

struct Channels {
  size_t groups;
  size_t inputs;
  size_t outputs;
};

// Fills in the outputs and steps. Output pixels are `spacing` apart along the last axis.
Convolution make_convolution(size_t batch, Channels channels, const std::vector<WindowAxis>& windows,
                             size_t spacing = 1) {
  Convolution convolution{
      .groups = channels.groups, .group_inputs = channels.inputs, .group_outputs = channels.outputs};
  convolution.axes.push_back({{.input = batch}});
  for (const WindowAxis& window : windows) convolution.axes.push_back({window});
  size_t input_step = 1;
  size_t output_step = spacing;
  for (size_t a = convolution.axes.size(); a-- > 0;) {
    ConvolutionAxis& axis = convolution.axes[a];
    const size_t padded = axis.input + axis.pad_before + axis.pad_after;
    const size_t extent = (axis.taps - 1) * axis.dilation + 1;
    axis.output = padded < extent ? 0 : (padded - extent) / axis.stride + 1;
    axis.input_step = std::exchange(input_step, input_step * axis.input);
    axis.output_step = std::exchange(output_step, output_step * axis.output);
  }
  return convolution;
}

std::string describe(const Convolution& convolution) {
  std::string words =
      text("{} groups of {} to {}", convolution.groups, convolution.group_inputs, convolution.group_outputs);
  for (const ConvolutionAxis& axis : convolution.axes) {
    words += text("; {} to {}, taps {}, stride {}, dilation {}, pad {}", axis.input, axis.output, axis.taps,
                  axis.stride, axis.dilation, axis.pad_before);
  }
  return words;
}

// Random operands, with the weights in ONNX's layout.
struct Problem {
  explicit Problem(const Convolution& convolution)
      : convolution(convolution),
        x(quarters(convolution.axes[0].input * convolution.axes[0].input_step * convolution.input_channels())),
        weights(quarters(convolution.output_channels() * convolution.group_inputs * convolution.taps())),
        tap_offsets(convolution.taps()) {
    std::iota(tap_offsets.begin(), tap_offsets.end(), 0);
    const size_t filter = convolution.group_inputs * convolution.taps();
    layout = {convolution.group_outputs * filter, convolution.taps(), filter, tap_offsets};
  }

  double plain_sum(size_t pixel, size_t channel) const {
    double sum = 0;
    for (size_t tap = 0; tap < convolution.taps(); ++tap) {
      size_t input = 0;
      bool inside = true;
      for (size_t a = convolution.axes.size(), pixels = pixel, taps = tap; a-- > 0;) {
        const ConvolutionAxis& axis = convolution.axes[a];
        const auto position = static_cast<int64_t>(pixels % axis.output * axis.stride +
                                                   taps % axis.taps * axis.dilation - axis.pad_before);
        inside = inside && position >= 0 && position < static_cast<int64_t>(axis.input);
        input += position * axis.input_step;
        pixels /= axis.output;
        taps /= axis.taps;
      }
      if (!inside) continue;
      const size_t first =
          (input * convolution.groups + channel / convolution.group_outputs) * convolution.group_inputs;
      for (size_t c = 0; c < convolution.group_inputs; ++c) {
        sum += x[first + c] * weights[channel * layout.output_stride + c * layout.input_stride + tap];
      }
    }
    return sum;
  }

  const Convolution& convolution;
  std::vector<float> x;
  std::vector<float> weights;
  std::vector<size_t> tap_offsets;
  WeightLayout layout;
};

void check_problem(const ConvolutionMethod& method, const Problem& problem, float tolerance = 0) {
  static size_t variant = 0;
  const Convolution& convolution = problem.convolution;
  if (convolution.output_pixels() == 0) return;
  INFO(describe(convolution), "; variant ", variant);
  std::vector<float> packed = poisoned(method.packed_size());
  method.pack(problem.weights.data(), problem.layout, packed.data());

  const ConvolutionPlan plan = method.plan(convolution);
  std::vector<float> scratch = poisoned(plan.scratch_size);
  const size_t spacing = convolution.axes.back().output_step;
  Result result(convolution.output_pixels() * spacing, convolution.output_channels(), variant++);
  if (variant % 4 != 0) result.give_slopes();
  plan.run({problem.x.data(), packed.data(), result.data(), result.stride, result.epilogue, scratch.data()});

  for (size_t pixel = 0; pixel < convolution.output_pixels(); ++pixel) {
    for (size_t m = 0; m < convolution.output_channels(); ++m)
      result.expect(pixel * spacing, m, problem.plain_sum(pixel, m));
  }
  result.check(tolerance);
  CHECK(std::isnan(packed[method.packed_size()]));
  CHECK(std::isnan(scratch[plan.scratch_size]));
}

void check_method(const ConvolutionMethod& method, const Convolution& convolution, float tolerance = 0) {
  check_problem(method, Problem(convolution), tolerance);
}

void check_direct(const Convolution& convolution) { check_method(*direct_convolution(convolution), convolution); }

void check_depthwise(const Convolution& convolution) { check_method(*depthwise_convolution(convolution), convolution); }

// Every combination of these sizes with strides, dilations and paddings, one of which crops.
template <class Body>
void for_each_window(std::initializer_list<size_t> inputs, std::initializer_list<size_t> tap_counts, const Body& body) {
  for (const size_t input : inputs) {
    for (const size_t taps : tap_counts) {
      for (const auto& [stride, dilation] : {std::pair<size_t, size_t>{1, 1}, {2, 1}, {1, 2}, {3, 2}}) {
        for (const auto& [before, after] : {std::pair<size_t, size_t>{0, 0}, {1, 2}, {taps * dilation, 0}, {-1, 3}}) {
          body(WindowAxis{input, 0, taps, stride, dilation, before, after});
        }
      }
    }
  }
}

constexpr WindowAxis kPaddedThreeTaps{.input = 4, .taps = 3, .pad_before = 1, .pad_after = 1};

TEST_CASE("direct convolution matches a plain one for every window") {
  with_each_register_file([] {
    for (const Channels channels : {Channels{1, 1, 1}, {1, 3, 9}, {2, 5, 2}, {3, 2, 5}}) {
      for_each_window({1, 9, 40}, {1, 2, 5}, [&](const WindowAxis& window) {
        check_direct(make_convolution(1, channels, {window}));
        check_direct(make_convolution(2, channels, {kPaddedThreeTaps, window}));
        check_direct(make_convolution(1, channels, {window, {.input = 3}}, 2));
      });
    }
  });
}

TEST_CASE("direct convolution covers several blocks, three axes and empty sums") {
  check_direct(make_convolution(2, {1, 2, 18}, {kPaddedThreeTaps, {.input = 70, .taps = 3, .pad_before = 1}}));
  check_direct(
      make_convolution(2, {2, 3, 4}, {kPaddedThreeTaps, {.input = 5, .taps = 2, .stride = 2}, kPaddedThreeTaps}));
  const WindowAxis wide{.input = 41, .taps = 3, .pad_before = 1, .pad_after = 1};
  for (const Channels channels : {Channels{1, 1, 1}, {2, 3, 20}})
    check_direct(make_convolution(1, channels, {wide, wide}));
  check_direct(make_convolution(3, {1, 4, 300}, {{.input = 5}, {.input = 7}}));
  check_direct(make_convolution(1, {1, 0, 5}, {kPaddedThreeTaps}));
  check_direct(make_convolution(1, {1, 2, 5}, {{.input = 0, .pad_before = 2}}));
}

TEST_CASE("depthwise convolution matches a plain one for every window") {
  for (const Channels channels : {Channels{4, 1, 1}, {9, 1, 1}, {2, 1, 3}, {3, 4, 4}, {2, 7, 4}, {2, 2, 4}}) {
    for_each_window({1, 8, 37}, {1, 3, 4, 5, 7}, [&](const WindowAxis& window) {
      check_depthwise(make_convolution(1, channels, {window}, 2));
      check_depthwise(make_convolution(2, channels, {kPaddedThreeTaps, window}));
    });
  }
  for_each_window({6}, {3}, [](const WindowAxis& window) {
    check_depthwise(make_convolution(1, {5, 1, 1}, {window, {.input = 1}}));
    check_depthwise(make_convolution(1, {5, 1, 1}, {window, kPaddedThreeTaps, kPaddedThreeTaps}));
  });
}

TEST_CASE("depthwise convolution splits long lines") {
  for_each_window({1000}, {3},
                  [](const WindowAxis& window) { check_depthwise(make_convolution(1, {4, 1, 1}, {window})); });
}

void check_planar(const Convolution& convolution) { check_method(*planar_convolution(convolution), convolution); }

TEST_CASE("planar convolution matches a plain one for every window") {
  for (const Channels channels : {Channels{1, 1, 1}, {1, 5, 5}, {1, 3, 6}, {5, 4, 4}, {3, 9, 2}}) {
    for_each_window({1, 9, 40}, {1, 2, 5}, [&](const WindowAxis& window) {
      check_planar(make_convolution(1, channels, {window}, 2));
      check_planar(make_convolution(2, channels, {kPaddedThreeTaps, window}));
      if (window.input < 40) check_planar(make_convolution(1, channels, {window, {.input = 3}}));
    });
  }
}

TEST_CASE("planar convolution covers long lines, three axes and wide dilations") {
  for (const size_t dilation : {1, 3, 8, 120}) {
    const auto window = [&](size_t input) { return WindowAxis{input, 0, 3, 1, dilation, dilation, dilation}; };
    check_planar(make_convolution(1, {1, 2, 3}, {window(5), window(11), window(13)}));
    check_planar(make_convolution(2, {2, 2, 7}, {window(3), window(200)}));
  }
}

TEST_CASE("sparse convolution matches a plain one, and is offered only where most weights are zero") {
  for (const size_t pixels : {1, 31, 32, 70}) {
    for (const size_t outputs : {33, 64, 70, 131}) {
      const Convolution convolution = make_convolution(2, {1, 37, outputs}, {{.input = pixels}});
      Problem problem(convolution);
      const std::span weights(problem.weights.data(), 37 * outputs);
      const Convolution any_size = make_convolution(0, {1, 37, outputs}, {{.input = 0}, {.input = 0}});
      CHECK(sparse_convolution(any_size, weights) == nullptr);
      for (size_t index = 0; index < weights.size(); ++index) weights[index] *= index % 5 == 0 && index > 80 ? 1 : 0;
      const auto method = sparse_convolution(any_size, weights);
      REQUIRE(method != nullptr);
      CHECK(sparse_convolution(make_convolution(0, {1, 37, outputs}, {{}, {}}), weights) == nullptr);
      check_problem(*method, problem);
    }
  }
}

// Among stretches of pixels that are zero, ordinary, huge or not finite, each output is as good as its window allows.
void check_windows_apart(const ConvolutionMethod& method, const Convolution& convolution) {
  if (convolution.output_pixels() == 0) return;
  INFO(describe(convolution));
  static std::minstd_rand random;
  constexpr float kScales[] = {0, 0, 0, 1, 1, 1, 1e-9F, 1e9F, 1e33F, NAN};
  Problem problem(convolution);
  Problem sizes(convolution);
  std::fill(sizes.weights.begin(), sizes.weights.end(), 1.0F);
  float scale = 1;
  for (size_t index = 0; !std::isnan(problem.x[index]); ++index) {
    if (index % convolution.group_inputs == 0 && (std::isnan(scale) || random() % 9 == 0))
      scale = kScales[random() % std::size(kScales)];
    sizes.x[index] = std::abs(problem.x[index] *= scale);
  }
  std::vector<float> packed = poisoned(method.packed_size());
  method.pack(problem.weights.data(), problem.layout, packed.data());
  const ConvolutionPlan plan = method.plan(convolution);
  std::vector<float> scratch = poisoned(plan.scratch_size);
  const size_t channels = convolution.output_channels();
  const size_t stride = convolution.axes.back().output_step * channels;
  std::vector<float> y = poisoned(convolution.output_pixels() * stride);
  plan.run({problem.x.data(), packed.data(), y.data(), channels, {}, scratch.data()});
  CHECK(std::isnan(scratch[plan.scratch_size]));

  for (size_t pixel = 0; pixel < convolution.output_pixels(); ++pixel) {
    const double bound = 1e-3 * sizes.plain_sum(pixel, 0);
    for (size_t m = 0; m < channels; ++m) {
      const double expected = problem.plain_sum(pixel, m);
      const float actual = y[pixel * stride + m];
      if (std::isnan(expected) ? std::isnan(actual) : std::abs(actual - expected) <= bound) continue;
      FAIL("pixel ", pixel, ", channel ", m, " is ", actual, ", not ", expected);
    }
  }
}

void check_winograd(const Convolution& convolution, const WinogradChoice& choice) {
  INFO("F(", choice.outputs, ", ", choice.taps, "), nested ", choice.nested, ", late ", choice.late);
  const auto method = winograd_convolution(convolution, choice);
  check_method(*method, convolution, 1e-3F);
  check_windows_apart(*method, convolution);
}

TEST_CASE("Winograd along one axis matches a plain convolution") {
  for (const auto& [outputs, taps] : {std::pair<size_t, size_t>{5, 2}, {2, 3}, {4, 3}, {6, 3}, {5, 4}, {4, 5}}) {
    const WinogradChoice choice{.axis = 1, .outputs = outputs, .taps = taps};
    for_each_window({2, 15}, {taps, 7}, [&](const WindowAxis& window) {
      if (window.stride != 1) return;
      check_winograd(make_convolution(2, {1, 5, 6}, {window}, 2), choice);
      check_winograd(make_convolution(1, {1, 1, 1}, {window, kPaddedThreeTaps}), choice);
      check_winograd(make_convolution(2, {1, 4, 3}, {{.input = 3, .stride = 2, .pad_before = 1}, window}),
                     {.axis = 2, .outputs = outputs, .taps = taps});
    });
  }
  for_each_window({1, 9, 130}, {1, 4}, [](const WindowAxis& window) {
    check_winograd(make_convolution(2, {1, 3, 5}, {kPaddedThreeTaps, window}), {.axis = 1, .outputs = 2, .taps = 3});
  });
  check_winograd(make_convolution(1, {1, 2, 70}, {{.input = 450, .taps = 5}}), {.axis = 1, .outputs = 4, .taps = 5});
  check_winograd(make_convolution(1, {1, 2, 18}, {{.input = 4500, .taps = 4}}), {.axis = 1, .outputs = 5, .taps = 4});
}

TEST_CASE("Winograd with late weights matches a plain convolution, and packs no more than the filter") {
  for (const auto& [outputs, taps] : {std::pair<size_t, size_t>{5, 2}, {6, 3}, {5, 4}, {4, 5}}) {
    const WinogradChoice choice{.axis = 1, .outputs = outputs, .taps = taps, .late = true};
    for (const size_t columns : {1, 2, 13, 70}) {
      check_winograd(make_convolution(1, {1, 3, columns}, {{.input = 520, .taps = 7, .pad_before = 2}}), choice);
      check_winograd(make_convolution(2, {1, 2, columns}, {{.input = 9, .taps = taps}, kPaddedThreeTaps}), choice);
    }
    const Convolution convolution = make_convolution(1, {1, 8, 8}, {{.input = 99, .taps = taps}});
    CHECK(winograd_convolution(convolution, choice)->packed_size() == taps * 8 * 8);
  }
}

TEST_CASE("nested Winograd serves the two taps of a transposed convolution's parts") {
  for_each_window({1, 6, 11}, {2}, [](const WindowAxis& window) {
    if (window.stride != 1) return;
    check_winograd(make_convolution(2, {1, 5, 7}, {window, {.input = 8, .taps = 2, .pad_before = 1}}, 2),
                   {.axis = 1, .outputs = 3, .taps = 2, .nested = true});
  });
}

TEST_CASE("nested Winograd matches a plain convolution") {
  for (const size_t outputs : {2, 4}) {
    const WinogradChoice choice{.axis = 1, .outputs = outputs, .taps = 3, .nested = true};
    for_each_window({1, 6, 11}, {3}, [&](const WindowAxis& window) {
      if (window.stride != 1) return;
      check_winograd(make_convolution(2, {1, 5, 7}, {window, kPaddedThreeTaps}), choice);
      if (window.dilation == 1) check_winograd(make_convolution(1, {1, 4, 2}, {kPaddedThreeTaps, window}, 2), choice);
    });
    check_winograd(make_convolution(1, {1, 2, 70}, {{.input = 45, .taps = 3}, {.input = 42, .taps = 3}}), choice);
    check_winograd(make_convolution(1, {1, 70, 4}, {kPaddedThreeTaps, {.input = 42, .taps = 3}}), choice);
  }
}

// How many times larger than the filter its packed form is, for a square image and as many outputs as inputs.
double growth(size_t channels, size_t size, WeightUse use = WeightUse::ManyRuns) {
  const WindowAxis window{.input = size, .taps = 3, .pad_before = 1, .pad_after = 1};
  const auto method = choose_convolution_method(make_convolution(1, {1, channels, channels}, {window, window}), use);
  return static_cast<double>(method->packed_size()) / static_cast<double>(9 * channels * channels);
}

TEST_CASE("Winograd is chosen only where it repays its memory") {
  CHECK(growth(64, 56) == 4);
  CHECK(growth(512, 56) == 1);
  CHECK(growth(64, 1) == 1);
  CHECK(growth(4, 5) == 1);
  CHECK(growth(64, 56, WeightUse::OneRun) == 1);
}

TEST_CASE("a filter packed for an unknown length is exact on a short input, and close on a long one") {
  const auto with_length = [](size_t length) {
    return make_convolution(1, {1, 32, 32}, {{.input = length, .taps = 3, .pad_before = 1, .pad_after = 1}});
  };
  const auto method = choose_convolution_method(with_length(0), WeightUse::ManyRuns);
  CHECK(method->packed_size() > 3 * 32 * 32);
  check_method(*method, with_length(2));
  check_method(*method, with_length(900), 1e-3F);
}

TEST_CASE("a large filter for an unknown length stays its size, and serves short and long inputs") {
  const auto with_length = [](size_t length) {
    return make_convolution(1, {1, 330, 330}, {{.input = length, .taps = 3, .pad_before = 1, .pad_after = 1}});
  };
  const auto method = choose_convolution_method(with_length(0), WeightUse::ManyRuns);
  CHECK(method->packed_size() == 3 * 330 * 332);
  for (const size_t length : {2, 18}) check_method(*method, with_length(length), 1e-2F);
}

TEST_CASE("every method gives the same bits on one thread and on several") {
  const WindowAxis window{.input = 20, .taps = 3, .pad_before = 1, .pad_after = 1};
  for (const auto& [channels, use] : {std::pair{Channels{1, 24, 70}, WeightUse::ManyRuns},
                                      {{1, 24, 70}, WeightUse::OneRun},
                                      {{1, 99, 1}, WeightUse::OneRun},
                                      {{9, 4, 4}, WeightUse::OneRun},
                                      {{99, 1, 1}, WeightUse::OneRun}}) {
    const Convolution convolution = make_convolution(1, channels, {window, window});
    Problem problem(convolution);
    for (float& value : problem.x) value /= 3;
    for (size_t index = 0; index < problem.x.size(); index += 701) problem.x[index] *= 1e6F;
    const auto method = choose_convolution_method(convolution, use);
    std::vector<float> packed = poisoned(method->packed_size());
    method->pack(problem.weights.data(), problem.layout, packed.data());
    const auto compute = [&] {
      const ConvolutionPlan plan = method->plan(convolution);
      std::vector<float> scratch = poisoned(plan.scratch_size);
      std::vector<float> y(convolution.output_pixels() * convolution.output_channels());
      plan.run({problem.x.data(), packed.data(), y.data(), convolution.output_channels(), {}, scratch.data()});
      return y;
    };
    const std::vector<float> alone = compute();
    with_three_threads([&] { CHECK(compute() == alone); });
  }
}

TEST_CASE("float64 convolution matches a plain one and keeps its precision") {
  for_each_window({7}, {1, 3}, [](const WindowAxis& window) {
    const Convolution convolution = make_convolution(2, {2, 3, 2}, {window, kPaddedThreeTaps});
    const Problem problem(convolution);
    const std::vector<double> x(problem.x.begin(), problem.x.end());
    const std::vector<double> weights(problem.weights.begin(), problem.weights.end());
    const std::vector<double> bias(4, 0x1p-40);
    std::vector<double> y(convolution.output_pixels() * 4);
    convolve_doubles(convolution, x.data(), weights.data(), problem.layout, bias.data(), y.data());
    std::vector<double> expected(y.size());
    for (size_t i = 0; i < y.size(); ++i) expected[i] = problem.plain_sum(i / 4, i % 4) + 0x1p-40;
    CHECK(y == expected);
  });
}

}  // namespace
}  // namespace tenrec::kernels::products
