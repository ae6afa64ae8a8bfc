#include "kernels/attention/attention.h"

#include <numeric>

#include "kernels/product_checks.h"

namespace tenrec::kernels::products {
namespace {

enum class Mask : uint8_t { None, Full, ByQuery };

// Two batches of four heads, which share one batch of two heads of keys and values.
Attention make_shape(size_t queries, size_t keys, size_t key_size, size_t value_size, bool causal, Mask mask) {
  const size_t mask_row = mask == Mask::Full ? keys : 1;
  return {.batches = 2,
          .heads = 4,
          .heads_per_key = 2,
          .queries = queries,
          .keys = keys,
          .key_size = key_size,
          .value_size = value_size,
          .scale = 0.3F,
          .causal = causal,
          .q = {queries * 4 * key_size, key_size, 4 * key_size},
          .k = {0, key_size, 2 * key_size},
          .v = {0, keys * value_size, value_size},
          .y = {queries * 4 * value_size, value_size, 4 * value_size},
          .mask = {queries * mask_row, 0, mask_row},
          .mask_varies_by_key = mask == Mask::Full};
}

std::vector<double> plain_weights(const Attention& shape, const float* q, const float* k, const float* mask,
                                  size_t query) {
  std::vector<double> weights(shape.keys);
  double sum = 0;
  for (size_t key = 0; key < shape.keys; ++key) {
    double score = 0;
    for (size_t i = 0; i < shape.key_size; ++i) score += q[i] * k[key * shape.k.row + i];
    score = score * shape.scale + (mask != nullptr ? mask[shape.mask_varies_by_key ? key : 0] : 0);
    weights[key] = shape.causal && key + shape.queries > query + shape.keys ? 0 : std::exp(score);
    sum += weights[key];
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

void check_attention(size_t queries, size_t keys, size_t key_size, size_t value_size, bool causal, Mask masking) {
  INFO(queries, " queries, ", keys, " keys, sizes ", key_size, " and ", value_size, ", causal ", causal);
  const Attention shape = make_shape(queries, keys, key_size, value_size, causal, masking);
  const std::vector<float> q = quarters(2 * shape.q.batch);
  const std::vector<float> k = quarters(keys * shape.k.row);
  const std::vector<float> v = quarters(2 * shape.v.head);
  std::vector<float> mask = quarters(2 * shape.mask.batch);
  std::replace_if(mask.begin(), mask.end(), [](float value) { return value < -1; }, -INFINITY);
  std::vector<float> y(2 * shape.y.batch + 16, 7);
  std::vector<float> scratch = poisoned(scratch_size(shape));
  attention(shape,
            {.q = q.data(),
             .k = k.data(),
             .v = v.data(),
             .mask = masking == Mask::None ? nullptr : mask.data(),
             .y = y.data()},
            scratch.data());

  size_t wrong = 0;
  for (size_t row = 0; row < 2 * queries * 4; ++row) {
    const size_t head = row % 4 / 2;
    const std::vector<double> weights =
        plain_weights(shape, &q[row * key_size], &k[head * key_size],
                      masking == Mask::None ? nullptr : &mask[row / 4 * shape.mask.row], row / 4 % queries);
    for (size_t i = 0; i < value_size; ++i) {
      double expected = 0;
      for (size_t key = 0; key < keys; ++key) expected += weights[key] * v[(head * keys + key) * value_size + i];
      const float actual = y[row * value_size + i];
      if (std::isnan(expected) ? !std::isnan(actual) : !(std::abs(actual - expected) < 1e-5)) ++wrong;
    }
  }
  CHECK(wrong == 0);
  CHECK(y[2 * shape.y.batch] == 7);
  CHECK(std::isnan(scratch[scratch_size(shape)]));
}

TEST_CASE("attention matches softmax between two products, fully masked rows included") {
  for (const size_t queries : {1, 2, 3, 4, 7}) {
    for (const size_t keys : {0, 1, 2, 5, 8, 19}) {
      for (const bool causal : {false, true}) {
        for (const Mask mask : {Mask::None, Mask::Full, Mask::ByQuery}) {
          check_attention(queries, keys, 5, 1, causal, mask);
          check_attention(queries, keys, 8, 18, causal, mask);
        }
      }
    }
  }
}

TEST_CASE("attention covers several blocks of queries") {
  check_attention(101, 110, 4, 4, true, Mask::None);
  check_attention(101, 30, 4, 4, false, Mask::Full);
}

TEST_CASE("attention shares its heads among threads") {
  with_three_threads([] {
    check_attention(101, 60, 8, 8, false, Mask::Full);
    check_attention(3, 900, 32, 32, true, Mask::Full);
  });
}

// With equal scores, a query gets the mean of the values that it sees, and a sink counts as one more of 0.
void check_limits(size_t queries, const std::vector<int64_t>& lengths, size_t window, bool has_sink) {
  INFO(queries, " queries, window ", window, ", sink ", has_sink);
  constexpr size_t kKeys = 40;
  const Attention shape{.batches = lengths.size(),
                        .heads = 1,
                        .queries = queries,
                        .keys = kKeys,
                        .key_size = 1,
                        .value_size = 1,
                        .cap = 2,
                        .causal = true,
                        .window = window,
                        .k = {kKeys, 0, 1},
                        .v = {kKeys, 0, 1},
                        .y = {queries, 0, 1}};
  const std::vector<float> zeros(32);
  std::vector<float> v = poisoned(lengths.size() * kKeys);
  for (size_t batch = 0; batch < lengths.size(); ++batch)
    std::iota(&v[batch * kKeys], &v[batch * kKeys + lengths[batch]], 1.0F);
  std::vector<float> y(lengths.size() * queries + 16);
  std::vector<float> scratch = poisoned(scratch_size(shape));
  attention(shape,
            {.q = zeros.data(),
             .k = v.data(),
             .v = v.data(),
             .lengths = lengths.data(),
             .sinks = has_sink ? zeros.data() : nullptr,
             .y = y.data()},
            scratch.data());
  for (size_t at = 0; at < lengths.size() * queries; ++at) {
    const auto length = static_cast<size_t>(lengths[at / queries]);
    const size_t last = std::min(length, std::max(length, queries) - queries + at % queries + 1);
    const size_t count = window == 0 ? last : std::min(window, last);
    CHECK(y[at] == doctest::Approx(static_cast<double>(count * (2 * last - count + 1)) / 2 /
                                   static_cast<double>(count + (has_sink ? 1 : 0))));
  }
}

TEST_CASE("attention keeps to each batch's length and to its window, whatever lies beyond") {
  for (const size_t queries : {1, 3, 6, 30}) {
    for (const size_t window : {0, 1, 18}) {
      for (const bool has_sink : {false, true}) check_limits(queries, {40, 2, 33, 1}, window, has_sink);
    }
  }
}

TEST_CASE("attention's scratch grows with the keys alone") {
  CHECK(scratch_size(make_shape(4096, 4096, 16, 16, false, Mask::None)) < 4096 * 4096 / 32);
}

}  // namespace
}  // namespace tenrec::kernels::products
