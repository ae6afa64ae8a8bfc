#include "kernels/elementwise/row_shuffle.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

// Takes every `step`th of `length` elements, round and round, into rows with gaps between them.
void check_shuffle(size_t size, size_t length, size_t step, size_t rows) {
  std::vector<uint32_t> offsets(length);
  for (size_t index = 0; index < length; ++index) offsets[index] = index * step % length;
  const RowShuffle shuffle(offsets, size, size);
  REQUIRE(shuffle.is_usable());
  const size_t row_bytes = length * size;
  Padded<uint8_t> from = random_values<uint8_t>(rows * row_bytes, 0, 255);
  Padded<uint8_t> to = random_values<uint8_t>(rows * (row_bytes + 3), 0, 255);
  std::vector<uint8_t> expected = to.values();
  for (size_t row = 0; row < rows; ++row) {
    for (size_t at = 0; at < row_bytes; ++at)
      expected[row * (row_bytes + 3) + at] = from[row * row_bytes + offsets[at / size] * size + at % size];
  }
  shuffle.run(from.bytes(), row_bytes, to.bytes(), row_bytes + 3, rows);
  CHECK(to.values() == expected);
}

TEST_CASE("rows are shuffled for every size of element and every tail") {
  for (const size_t size : {1, 2, 4, 8}) {
    for (const size_t length : {17, 19, 32}) {
      for (const size_t step : {2, 3}) check_shuffle(size, length, step, length * step);
    }
  }
  check_shuffle(4, 41, 9, 1);
}

TEST_CASE("a shuffle declines short rows, and bytes from all over") {
  CHECK(!RowShuffle(std::vector<uint32_t>{2, 1, 0}, 4, 4).is_usable());
  std::vector<uint32_t> scattered(16);
  for (size_t index = 0; index < scattered.size(); ++index) scattered[index] = index * 9;
  CHECK(!RowShuffle(scattered, 1, 1).is_usable());
}

}  // namespace
}  // namespace tenrec::kernels::padded
