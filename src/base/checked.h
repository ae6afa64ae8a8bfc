#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace tenrec {

// Arithmetic on sizes that come from a model. Each throws `limit` instead of wrapping.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);

// The product of `factors`, which must be a size that WebAssembly can address.
size_t checked_size(std::span<const int64_t> factors);
template <std::integral... Factors>
size_t checked_size(Factors... factors) {
  return checked_size(std::initializer_list<int64_t>{static_cast<int64_t>(factors)...});
}

// For non-negative `value` and positive `divisor`.
template <std::integral T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace tenrec
