#include "kernels/elementwise/strided_copy.h"

#include <doctest/doctest.h>

#include <cstring>
#include <numeric>
#include <random>

#include "base/buffer.h"
#include "base/checked.h"
#include "tensor/shape.h"

namespace tenrec::kernels {
namespace {

// The target has a gap after each row of its last axis if `gap` is set, and is compared whole.
bool copies_like_a_plain_loop(const Ints& shape, const Ints& from_strides, size_t source_count, int64_t start,
                              size_t size, int64_t gap) {
  std::vector<std::byte> source(source_count * size + kBufferSlack);
  for (size_t index = 0; index < source.size(); ++index)
    source[index] = static_cast<std::byte>(index * 7 + index / 251);
  Ints padded = shape;
  padded.back() += gap;
  const Ints to_strides = dense_strides(padded);
  std::vector<std::byte> expected(checked_size(padded) * size + kBufferSlack, std::byte{0xEE});
  std::vector<std::byte> actual = expected;
  Ints index(shape.size());
  for (bool more = !shape.contains(0); more; more = advance(index, shape)) {
    const int64_t from = std::inner_product(index.begin(), index.end(), from_strides.begin(), start);
    const int64_t to = std::inner_product(index.begin(), index.end(), to_strides.begin(), int64_t{0});
    std::memcpy(&expected[to * size], &source[from * size], size);
  }
  StridedCopy(shape, from_strides, to_strides, size).run(source.data() + start * size, actual.data());
  return actual == expected;
}

TEST_CASE("a transpose is right for every tail") {
  for (int64_t rows = 0; rows <= 37; ++rows) {
    for (int64_t columns = 1; columns <= 21; ++columns) {
      REQUIRE(
          copies_like_a_plain_loop({2, rows, columns}, {rows * columns, 1, rows}, 2 * rows * columns, 0, 4, rows % 2));
    }
  }
  CHECK(copies_like_a_plain_loop({3, 301, 130}, {301 * 130, 1, 301}, 3 * 301 * 130, 0, 4, 0));
  CHECK(copies_like_a_plain_loop({9000, 3}, {1, 9000}, 27000, 0, 4, 0));
}

TEST_CASE("any mix of permuted, stepped, reversed and broadcast axes is right for each element size") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Ints whole(1 + random() % 4);
    for (int64_t& length : whole) length = 1 + static_cast<int64_t>(random() % (round % 50 == 0 ? 24 : 9));
    Ints shape = whole;
    Ints strides = dense_strides(whole);
    int64_t start = 0;
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      const int64_t step = std::array{1, 1, 1, 2, -1, 0}[random() % 6];
      if (step == 2) shape[axis] = (shape[axis] + 1) / 2;
      if (step < 0) start += (whole[axis] - 1) * strides[axis];
      strides[axis] *= step;
    }
    Ints order = axis_range(0, whole.size());
    if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    REQUIRE(copies_like_a_plain_loop(permuted(shape, order), permuted(strides, order), checked_size(whole), start,
                                     1U << random() % 4, random() % 2));
  }
}

}  // namespace
}  // namespace tenrec::kernels
