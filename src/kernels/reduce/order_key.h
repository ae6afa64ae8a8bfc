#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "tensor/element_type.h"

// Unsigned integers that are ordered as the numbers they stand for. Both zeros are equal, and NaN comes last.
namespace tenrec::kernels {

template <class Key, class Float>
Key float_order_key(Float value) {
  constexpr Key kSign = Key{1} << (std::numeric_limits<Key>::digits - 1);
  const Key bits = std::bit_cast<Key>(value + Float{0});
  return std::isnan(value) ? ~Key{0} : bits ^ ((bits & kSign) != 0 ? ~Key{0} : kSign);
}

// Of element `index` of an array of any numeric or bool storage type.
uint64_t order_key(ElementType type, const std::byte* elements, size_t index);

}  // namespace tenrec::kernels
