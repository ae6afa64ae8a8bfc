#include "kernels/elementwise/wide.h"

#include <doctest/doctest.h>

#include <cmath>
#include <optional>
#include <type_traits>

namespace tenrec::kernels {
namespace {

using enum BinaryOp;

template <class T>
std::optional<T> apply(BinaryOp op, std::type_identity_t<T> a, std::type_identity_t<T> b) {
  const ElementType type = std::is_same_v<T, double> ? ElementType::Float64
                           : std::is_signed_v<T>     ? ElementType::Int64
                                                     : ElementType::Uint64;
  const auto bytes = [](T& value) { return reinterpret_cast<std::byte*>(&value); };
  T y{};
  return apply_wide(op, type, {bytes(a), bytes(b), bytes(y)}, 1) ? std::optional(y) : std::nullopt;
}

TEST_CASE("64-bit integers are exact, and wrap") {
  CHECK(apply<int64_t>(Add, INT64_MAX - 1, 1) == INT64_MAX);
  CHECK(apply<int64_t>(Add, INT64_MAX, 1) == INT64_MIN);
  CHECK(apply<int64_t>(Pow, 3, 39) == 4052555153018976267);
  CHECK(apply<int64_t>(Less, -1, 0) == 1);
  CHECK(apply<uint64_t>(Less, UINT64_MAX, 0) == 0);
  CHECK(apply<uint64_t>(Max, UINT64_MAX, 1) == UINT64_MAX);
  CHECK(apply<uint64_t>(Div, UINT64_MAX, 2) == INT64_MAX);
  CHECK(apply<uint64_t>(ShiftLeft, 1, 64) == 0);
}

TEST_CASE("integer division never traps") {
  CHECK(apply<int64_t>(Div, INT64_MIN, -1) == INT64_MIN);
  CHECK(apply<int64_t>(Mod, INT64_MIN, -1) == 0);
  for (const BinaryOp op : {Div, Mod, Remainder}) CHECK(apply<int64_t>(op, 1, 0) == std::nullopt);
  CHECK(apply<int64_t>(Pow, 0, -1) == std::nullopt);
}

TEST_CASE("quotients are cut towards zero, and the two remainders differ in sign") {
  CHECK(apply<int64_t>(Div, -7, 2) == -3);
  CHECK(apply<int64_t>(Mod, -7, 2) == 1);
  CHECK(apply<int64_t>(Remainder, -7, 2) == -1);
  CHECK(apply<int64_t>(Pow, 2, -1) == 0);
  CHECK(apply<int64_t>(Pow, -1, -3) == -1);
  CHECK(apply<double>(Mod, 7.5, -2) == -0.5);
  CHECK(apply<double>(Remainder, 7.5, -2) == 1.5);
}

TEST_CASE("NaN goes through the float64 minimum and maximum from either side") {
  for (const BinaryOp op : {Min, Max}) {
    CHECK(std::isnan(*apply<double>(op, NAN, 1)));
    CHECK(std::isnan(*apply<double>(op, 1, NAN)));
  }
}

}  // namespace
}  // namespace tenrec::kernels
