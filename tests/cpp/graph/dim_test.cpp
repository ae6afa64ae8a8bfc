#include "graph/dim.h"

#include <doctest/doctest.h>

#include "base/error.h"

namespace tenrec {

TEST_CASE("equal polynomials are equal dimensions") {
  const Dim past = Dim::symbol("past");
  const Dim sequence = Dim::symbol("sequence");
  CHECK(past + sequence == sequence + Dim::symbol("past"));
  CHECK((past + 1) * (past - 1) == past * past - 1);
  CHECK(past + sequence - past - sequence == 0);
  CHECK(Dim::unknown("past") != past);
  CHECK(text("{}", past + sequence * 2 - 3) == "past + 2 * sequence - 3");
}

TEST_CASE("dimensions conflict only when they provably differ") {
  const Dim batch = Dim::symbol("batch");
  CHECK(conflicts(Dim(2), Dim(3)));
  CHECK(conflicts(batch, batch + 1));
  CHECK_FALSE(conflicts(batch, 3));
  CHECK_FALSE(conflicts(batch, batch * 2));
}

TEST_CASE("division takes out what divides exactly") {
  const Dim batch = Dim::symbol("batch");
  const Dim width = Dim::symbol("width");
  CHECK(floor_divide(batch * width * 12, batch * 4) == width * 3);
  CHECK(floor_divide(width * 2 + 3, 2) == width + 1);
  CHECK(floor_divide(width - 1, 2) + 1 == ceil_divide(width, 2));
  CHECK(floor_divide(width, 2) * 2 != width);
  CHECK(floor_divide(-3, 2) == -2);
  CHECK_THROWS_AS(floor_divide(width, 0), Error);
}

TEST_CASE("minimum and maximum resolve where one side is provably larger") {
  const Dim length = Dim::symbol("length");
  CHECK(min(length, length + 1) == length);
  CHECK(max(length, 0) == length);
  CHECK(max(length - 1, 0) != length - 1);
  CHECK(min(length, 512) == min(512, length));
  const Dim offset = Dim::unknown_integer();
  CHECK(max(offset, 0) != offset);
}

TEST_CASE("broadcasting the same symbols again changes nothing") {
  const Dims a{Dim::symbol("a"), 1, 4};
  const Dims b{Dim::symbol("b"), 3, Dim::symbol("c")};
  const Dims both = broadcast(a, b);
  CHECK(both[0] != a[0]);
  CHECK(Dims(both.slice(1)) == Dims{3, 4});
  CHECK(broadcast(both, b) == both);
  CHECK_THROWS_AS(broadcast(Dims{2}, Dims{3}), Error);
}

}  // namespace tenrec
