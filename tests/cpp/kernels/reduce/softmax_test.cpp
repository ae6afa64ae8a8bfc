#include "kernels/reduce/softmax.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

void check_softmax(const AroundAxis& shape, Padded<float> x) {
  const auto [outer, length, inner] = shape;
  std::vector<double> logarithms(x.size()), shares(x.size());
  for (size_t line = 0; line < outer * inner; ++line) {
    const auto at = [&](size_t position) { return (line / inner * length + position) * inner + line % inner; };
    double max = -INFINITY, sum = 0;
    for (size_t position = 0; position < length; ++position) max = std::fmax(max, x[at(position)]);
    for (size_t position = 0; position < length; ++position) sum += std::exp(x[at(position)] - max);
    for (size_t position = 0; position < length; ++position) {
      logarithms[at(position)] = x[at(position)] - max - std::log(sum);
      shares[at(position)] = std::exp(logarithms[at(position)]);
    }
  }
  Padded<float> y(x.size());
  softmax(shape, true, x.data(), y.data());
  check_close(y.values(), logarithms, 1e-6, 1e-6);
  softmax(shape, false, x.data(), x.data());
  check_close(x.values(), shares, 2e-6, 1e-37);
}

TEST_CASE("softmax is right along rows and columns of every length") {
  for (size_t length = 0; length <= 35; ++length) {
    for (const auto [outer, inner] : {std::pair<size_t, size_t>{1, 1}, {37, 1}, {2, 3}, {2, 70}}) {
      check_softmax({outer, length, inner}, random_values(outer * length * inner, -40, 40, 0.25F));
    }
  }
}

TEST_CASE("softmax stays accurate on long axes") {
  check_softmax({1, 50'001, 1}, random_values(50'001, -8, 8, 0.25F));
  check_softmax({1, 5001, 2}, random_values(10'002, -8, 8, 0.25F));
}

TEST_CASE("softmax doesn't overflow, gives masked elements nothing, and spreads NaN over its own row alone") {
  for (const size_t length : {3, 19}) {
    for (const float odd : {1e30F, -1e30F, -INFINITY, INFINITY, NAN}) {
      Padded<float> x = random_values(3 * length, 10'000, 10'005);
      x[length + 1] = odd;
      check_softmax({3, length, 1}, x);
      check_softmax({1, length, 3}, x);
    }
  }
}

TEST_CASE("softmax doesn't depend on the number of threads") {
  Padded<float> x = random_values(42'000, -99, 99, 0.1F);
  for (const AroundAxis shape : {AroundAxis{6000, 7, 1}, AroundAxis{2000, 21, 1}, AroundAxis{2, 70, 300}}) {
    check_same_on_threads([&] {
      Padded<float> y(x.size());
      softmax(shape, false, x.data(), y.data());
      return y.values();
    });
  }
}

}  // namespace
}  // namespace tenrec::kernels::padded
