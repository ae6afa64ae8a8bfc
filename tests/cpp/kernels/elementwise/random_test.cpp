#include "kernels/elementwise/random.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace tenrec::kernels {
namespace {

constexpr uint64_t kSeed = 0x1234567890;

std::vector<float> stream(Distribution distribution) {
  std::vector<float> numbers(3000);
  fill_random(distribution, kSeed, 0, numbers.data(), numbers.size());
  return numbers;
}

TEST_CASE("any part of a random stream can be made alone, and nothing past it is written") {
  constexpr size_t kFirstBlock = 127;
  for (const Distribution distribution : {Distribution::Uniform, Distribution::Normal}) {
    const std::vector<float> whole = stream(distribution);
    for (size_t count = 0; count <= 20; ++count) {
      std::vector<float> part(count + kRandomBlock, 77);
      std::vector<float> expected = part;
      std::copy_n(whole.begin() + kFirstBlock * kRandomBlock, count, expected.begin());
      fill_random(distribution, kSeed, kFirstBlock, part.data(), count);
      CHECK(part == expected);
    }
  }
}

TEST_CASE("normal numbers are the Box-Muller transform of the uniform ones") {
  const std::vector<float> uniform = stream(Distribution::Uniform);
  const std::vector<float> normal = stream(Distribution::Normal);
  for (size_t first = 0; first < normal.size(); ++first) {
    if (first % kRandomBlock >= kRandomBlock / 2) continue;
    const size_t second = first + kRandomBlock / 2;
    const double radius = std::sqrt(-2 * std::log(1.0 - uniform[first]));
    const double angle = 2 * std::numbers::pi * uniform[second];
    CHECK(std::hypot(normal[first] - radius * std::sin(angle), normal[second] - radius * std::cos(angle)) < 1e-5);
  }
}

}  // namespace
}  // namespace tenrec::kernels
