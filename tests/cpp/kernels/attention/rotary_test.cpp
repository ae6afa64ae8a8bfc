#include "kernels/attention/rotary.h"

#include "kernels/product_checks.h"

namespace tenrec::kernels::products {
namespace {

// Two batches of three rows, which share the tables of one batch.
void check_rotation(size_t pairs, size_t rest, bool interleaved, bool in_place) {
  INFO(pairs, " pairs and ", rest, " more, interleaved ", interleaved, ", in place ", in_place);
  const size_t size = 2 * pairs + rest;
  const Rotary shape{.rows = {2, 1, 3},
                     .x_strides = {3 * size, 0, size},
                     .table_strides = {0, 0, pairs},
                     .row_size = size,
                     .pairs = pairs,
                     .interleaved = interleaved};
  std::vector<float> x = quarters(6 * size);
  x.resize(6 * size + 16, 7);
  const std::vector<float> cosines = quarters(3 * pairs);
  const std::vector<float> sines = quarters(3 * pairs + 1);
  std::vector<float> expected = x;
  for (size_t pair = 0; pair < 6 * pairs; ++pair) {
    const size_t first = pair / pairs * size + pair % pairs * (interleaved ? 2 : 1);
    const size_t second = first + (interleaved ? 1 : pairs);
    const size_t entry = pair % (3 * pairs);
    expected[first] = x[first] * cosines[entry] - x[second] * sines[entry];
    expected[second] = x[second] * cosines[entry] + x[first] * sines[entry];
  }
  std::vector<float> y = x;
  if (!in_place) std::fill_n(y.begin(), 6 * size, 9.0F);
  rotate(shape, in_place ? y.data() : x.data(), cosines.data(), sines.data(), y.data());
  CHECK(std::equal(y.begin(), y.end(), expected.begin(),
                   [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
}

TEST_CASE("rotate turns each pair, and leaves the rest of the row") {
  for (size_t pairs = 1; pairs <= 9; ++pairs) {
    for (const size_t rest : {0, 3}) {
      for (const bool interleaved : {false, true}) {
        for (const bool in_place : {false, true}) check_rotation(pairs, rest, interleaved, in_place);
      }
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels::products
