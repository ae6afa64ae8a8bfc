#include "base/checked.h"

#include <doctest/doctest.h>

#include "base/error.h"

namespace tenrec {

TEST_CASE("sizes that 32 bits can't hold are refused, not wrapped") {
  CHECK(checked_size(3, 4, 5) == 60);
  CHECK_THROWS_AS(checked_size(65536, 65536), Error);
  CHECK_THROWS_AS(checked_size(INT64_MAX, INT64_MAX), Error);
  CHECK_THROWS_AS(checked_size(2, -1), Error);
  CHECK_THROWS_AS(checked_multiply(INT64_MAX, 2), Error);
  CHECK_THROWS_AS(checked_add(INT64_MIN, -1), Error);
}

TEST_CASE("an empty tensor has size 0 however large its other dimensions") {
  CHECK(checked_size(INT64_MAX, INT64_MAX, 0) == 0);
}

}  // namespace tenrec
