#include "kernels/classical/support_vectors.h"

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

TEST_CASE("squared distances match plain sums at every length") {
  constexpr size_t kRows = 2;
  constexpr size_t kVectors = 3;
  for (size_t length = 0; length < 10; ++length) {
    auto x = GuardedFloats<>::random(kRows * length);
    auto vectors = GuardedFloats<>::random(kVectors * length);
    std::vector<double> expected(kRows * kVectors);
    for (size_t cell = 0; cell < expected.size(); ++cell) {
      for (size_t index = 0; index < length; ++index) {
        expected[cell] += std::pow(x[cell / kVectors * length + index] - vectors[cell % kVectors * length + index], 2);
      }
    }
    GuardedFloats<> y(expected.size());
    squared_distances(x.data(), kRows, vectors.data(), kVectors, length, y.data());
    y.check(expected, 1e-5);
  }
}

TEST_CASE("coupling recovers the probabilities that the pairs came from") {
  for (const std::vector<double>& truth : {std::vector{0.3, 0.7}, {0.1, 0.6, 0.3}, {0.4, 0.05, 0.25, 0.2, 0.1}}) {
    const size_t classes = truth.size();
    std::vector<float> pairs;
    for (size_t first = 0; first < classes; ++first) {
      for (size_t second = first + 1; second < classes; ++second) {
        pairs.push_back(static_cast<float>(truth[first] / (truth[first] + truth[second])));
      }
    }
    std::vector<double> scratch(classes * (classes + 2));
    GuardedFloats<> probabilities(classes);
    couple_pairs(pairs.data(), classes, probabilities.data(), scratch.data());
    probabilities.check(truth, 5e-3);
  }
}

}  // namespace
}  // namespace tenrec::kernels
