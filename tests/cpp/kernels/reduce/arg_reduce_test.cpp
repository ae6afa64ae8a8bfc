#include "kernels/reduce/arg_reduce.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

template <class T>
void check_search(const ArgReduction& search, bool with_nan) {
  const auto [outer, length, inner] = search.shape;
  Padded<T> x = random_values<T>(outer * length * inner, -3, 3);
  for (size_t index = 2; with_nan && index < x.size(); index += 11) x[index] = NAN;
  std::vector<int64_t> expected(outer * inner);
  for (size_t index = 0; index < expected.size(); ++index) {
    const auto score = [&](size_t position) {
      const double value = x[(index / inner * length + position) * inner + index % inner];
      return std::isnan(value) ? 99 : search.smallest ? -value : value;
    };
    for (size_t position = 0; position < length; ++position) {
      const double best = score(expected[index]);
      if (score(position) > best || (search.last && score(position) == best)) expected[index] = position;
    }
  }
  Padded<int64_t> y(expected.size());
  search.run(x.bytes(), y.data());
  REQUIRE(y.values() == expected);
}

TEST_CASE("the position of an extreme settles ties as asked, and prefers NaN") {
  for (size_t length = 1; length <= 21; ++length) {
    for (const size_t inner : {1, 2, 4, 7}) {
      for (unsigned bits = 0; bits < 8; ++bits) {
        const auto search = [&](ElementType type) {
          return ArgReduction{type, {3, length, inner}, (bits & 1) != 0, (bits & 2) != 0};
        };
        check_search<float>(search(ElementType::Float32), bits >= 4);
        check_search<double>(search(ElementType::Float64), bits >= 4);
      }
    }
  }
}

TEST_CASE("the position of an extreme tells the largest integers apart") {
  Padded<int64_t> x = {INT64_MAX - 1, INT64_MAX, -1};
  int64_t position = -1;
  ArgReduction{ElementType::Int64, {1, 3, 1}}.run(x.bytes(), &position);
  CHECK(position == 1);
  ArgReduction{ElementType::Uint64, {1, 3, 1}}.run(x.bytes(), &position);
  CHECK(position == 2);
}

}  // namespace
}  // namespace tenrec::kernels::padded
