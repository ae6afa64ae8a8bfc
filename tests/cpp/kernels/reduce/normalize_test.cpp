#include "kernels/reduce/normalize.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

constexpr float kEpsilon = 1e-5F;

// Standardises the elements that `group_of` puts together.
template <class GroupOf>
std::vector<double> standardized(Padded<float>& x, bool centred, const GroupOf& group_of) {
  std::vector<double> counts(x.size()), sums(x.size()), squares(x.size()), y(x.size());
  for (size_t index = 0; index < x.size(); ++index) {
    ++counts[group_of(index)];
    sums[group_of(index)] += centred ? x[index] : 0;
  }
  for (size_t index = 0; index < x.size(); ++index) {
    y[index] = x[index] - sums[group_of(index)] / counts[group_of(index)];
    squares[group_of(index)] += y[index] * y[index] / counts[group_of(index)];
  }
  for (size_t index = 0; index < x.size(); ++index) y[index] /= std::sqrt(squares[group_of(index)] + kEpsilon);
  return y;
}

Padded<float> around(int mean, size_t count) { return random_values(count, mean * 16 - 20, mean * 16 + 20, 0.0625F); }

void check_rows(size_t length, int mean) {
  for (unsigned bits = 0; bits < 8; ++bits) {
    const bool centred = (bits & 1) != 0, has_scale = (bits & 2) != 0, has_bias = (bits & 4) != 0;
    Padded<float> x = around(mean, 2 * length), scale = around(0, length), bias = around(0, length);
    std::vector<double> expected = standardized(x, centred, [&](size_t index) { return index / length; });
    for (size_t index = 0; index < x.size(); ++index) {
      expected[index] =
          expected[index] * (has_scale ? scale[index % length] : 1) + (has_bias ? bias[index % length] : 0);
    }
    RowNormalization{2, length, kEpsilon, centred}.run(x.data(), has_scale ? scale.data() : nullptr,
                                                       has_bias ? bias.data() : nullptr, x.data());
    check_close(x.values(), expected, 0, 4e-6);
  }
}

void check_groups(size_t positions, size_t channels, size_t groups, int mean) {
  const GroupNormalization normalization{2, positions, channels, groups, kEpsilon};
  Padded<float> x = around(mean, 2 * positions * channels), scale = around(0, channels), bias = around(0, channels);
  std::vector<double> expected = standardized(x, true, [&](size_t index) {
    return index / (positions * channels) * groups + index % channels / (channels / groups);
  });
  for (size_t index = 0; index < x.size(); ++index)
    expected[index] = expected[index] * scale[index % channels] + bias[index % channels];
  Padded<float> scratch(normalization.scratch_bytes() / sizeof(float));
  normalization.run(x.data(), scale.data(), bias.data(), x.data(), scratch.data());
  check_close(x.values(), expected, 0, 4e-6);
  scratch.values();
}

TEST_CASE("layer and RMS normalisation are right for rows of every length") {
  for (size_t length = 0; length <= 36; ++length) check_rows(length, 1);
  check_rows(9001, 1);
}

TEST_CASE("group normalisation is right for any channels and positions") {
  for (const size_t positions : {0, 1, 5, 64, 131}) {
    for (size_t groups = 1; groups <= 6; ++groups) {
      for (const size_t width : {1, 3, 4}) check_groups(positions, groups * width, groups, 1);
    }
  }
}

TEST_CASE("a large mean doesn't cancel the variance") {
  check_rows(771, 100'000);
  check_groups(300, 6, 2, 100'000);
}

TEST_CASE("normalisations don't depend on the number of threads") {
  Padded<float> x = random_values(70'000, -99, 99, 0.1F);
  check_same_on_threads([&] {
    const GroupNormalization groups{1, 1000, 70, 7, kEpsilon};
    Padded<float> y(x.size()), scratch(groups.scratch_bytes() / sizeof(float));
    RowNormalization{1000, 70, kEpsilon, true}.run(x.data(), x.data(), nullptr, y.data());
    groups.run(y.data(), x.data(), x.data(), y.data(), scratch.data());
    return y.values();
  });
}

}  // namespace
}  // namespace tenrec::kernels::padded
