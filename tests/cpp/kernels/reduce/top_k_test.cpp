#include "kernels/reduce/top_k.h"

#include <numeric>

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

template <class T>
void check_selection(const TopK& selection, const std::vector<T>& choices) {
  static std::minstd_rand generator;
  const auto [type, outer, length, inner, k, largest] = selection;
  std::vector<T> x(outer * length * inner + kBufferSlack);
  for (T& value : x) value = choices[generator() % choices.size()];
  std::vector<T> values(outer * k * inner + 1, 99);
  std::vector<int64_t> indices(values.size(), 99);
  const Buffer scratch(top_k_scratch_bytes(selection));
  top_k(selection, reinterpret_cast<const std::byte*>(x.data()), reinterpret_cast<std::byte*>(values.data()),
        indices.data(), scratch.data());
  REQUIRE((values.back() == 99 && indices.back() == 99));

  const auto less = [](T a, T b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
  for (size_t line = 0; line < outer * inner; ++line) {
    const auto at = [&](size_t index) { return x[(line / inner * length + index) * inner + line % inner]; };
    std::vector<int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return largest ? less(at(b), at(a)) : less(at(a), at(b)); });
    for (size_t place = 0; place < k; ++place) {
      const size_t output = (line / inner * k + place) * inner + line % inner;
      REQUIRE(indices[output] == order[place]);
      REQUIRE((!less(values[output], at(order[place])) && !less(at(order[place]), values[output])));
    }
  }
}

template <class T>
void check_all_sizes(ElementType type) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> choices{
      Limits::lowest(), Limits::max(), static_cast<T>(Limits::max() - 1), static_cast<T>(-1), 0, 1, 2, 3};
  if constexpr (Limits::has_quiet_NaN) choices.insert(choices.end(), {NAN, -NAN, INFINITY, -INFINITY, -0.0});
  for (const size_t length : {1, 2, 3, 4, 5, 6, 7, 8, 9, 30}) {
    for (size_t k = 0; k <= length; ++k) {
      for (const size_t inner : {1, 3}) {
        for (const bool largest : {true, false}) check_selection<T>({type, 2, length, inner, k, largest}, choices);
      }
    }
  }
}

TEST_CASE("top_k equals the start of a stable sort in which NaN is largest") {
  check_all_sizes<float>(ElementType::Float32);
  check_all_sizes<double>(ElementType::Float64);
}

TEST_CASE("top_k orders integers exactly") {
  check_all_sizes<int8_t>(ElementType::Int8);
  check_all_sizes<uint16_t>(ElementType::Uint16);
  check_all_sizes<int32_t>(ElementType::Int32);
  check_all_sizes<int64_t>(ElementType::Int64);
  check_all_sizes<uint64_t>(ElementType::Uint64);
}

}  // namespace
}  // namespace tenrec::kernels
