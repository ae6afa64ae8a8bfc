#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>

namespace tenrec::fuzz {

// Random choices that are the same on every platform.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t bits() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }
  size_t below(size_t limit) { return static_cast<size_t>(bits() % limit); }
  bool one_in(size_t odds) { return below(odds) == 0; }
  auto& among(auto& items) { return items[below(std::size(items))]; }

  // Mostly one that could be an axis or a size, and else one at the edge of some width.
  int64_t integer() {
    constexpr int kWidths[] = {4, 5, 6, 7, 8, 10, 15, 16, 20, 24, 28, 29, 30, 31, 31, 32, 32, 33, 53, 62, 63, 63};
    if (!one_in(3))
      return one_in(4) ? -static_cast<int64_t>(below(5)) : static_cast<int64_t>(below(one_in(2) ? 4 : 14));
    const uint64_t edge = (uint64_t{1} << among(kWidths)) + below(3) - 1;
    return static_cast<int64_t>(one_in(4) ? -edge : edge);
  }

  float real() {
    using Limits = std::numeric_limits<float>;
    constexpr float kEdges[] = {
        0, 0.5F, 1e-30F, Limits::denorm_min(), 1e10F, 1e30F, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
    if (one_in(2)) return static_cast<float>(integer()) / (one_in(2) ? 1.0F : 4.0F);
    const float edge = among(kEdges);
    return one_in(3) ? -edge : edge;
  }

 private:
  uint64_t state_;
};

}  // namespace tenrec::fuzz
