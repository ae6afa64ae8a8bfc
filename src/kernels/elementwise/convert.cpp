#include "kernels/elementwise/convert.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

using enum ElementType;

template <class To, class From>
To convert_one(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (value >= 0x1p63) {
      if constexpr (std::is_signed_v<To>) return INT64_MAX;
      return value >= 0x1p64 ? UINT64_MAX : static_cast<To>(value);
    }
    if (value > -0x1p63) return static_cast<To>(static_cast<int64_t>(value));
    return value < 0 ? static_cast<To>(INT64_MIN) : 0;
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void convert_all(const void* from, void* to, size_t count) {
#pragma clang loop vectorize(disable)
  for (size_t index = 0; index < count; ++index) {
    static_cast<To*>(to)[index] = convert_one<To>(static_cast<const From*>(from)[index]);
  }
}

// Pictures and masks make these the only conversions that see many elements.
template <class From>
void convert_to_float(const void* from, void* to, size_t count) {
  std::copy_n(static_cast<const From*>(from), count, static_cast<float*>(to));
}

using Converter = void (*)(const void*, void*, size_t);

// The conversions that don't pass through int64, where they would lose something or be slow.
Converter direct_converter(ElementType from, ElementType to) {
  if (to == Float32) {
    if (from == Uint8 || from == Bool) return convert_to_float<uint8_t>;
    if (from == Int32) return convert_to_float<int32_t>;
    if (from == Uint64) return convert_all<uint64_t, float>;
    if (from == Float64) return convert_all<double, float>;
  }
  if (to == Float64 && from == Float32) return convert_all<float, double>;
  if (to == Float64 && from == Uint64) return convert_all<uint64_t, double>;
  if (to == Uint64 && from == Float32) return convert_all<float, uint64_t>;
  if (to == Uint64 && from == Float64) return convert_all<double, uint64_t>;
  if (to == Bool && from == Float32) return convert_all<float, bool>;
  if (to == Bool && from == Float64) return convert_all<double, bool>;
  return nullptr;
}

Converter widener(ElementType from) {
  switch (from) {
    case Float32: return convert_all<float, int64_t>;
    case Float64: return convert_all<double, int64_t>;
    case Int8: return convert_all<int8_t, int64_t>;
    case Int16: return convert_all<int16_t, int64_t>;
    case Int32: return convert_all<int32_t, int64_t>;
    case Bool:
    case Uint8: return convert_all<uint8_t, int64_t>;
    case Uint16: return convert_all<uint16_t, int64_t>;
    case Uint32: return convert_all<uint32_t, int64_t>;
    default: return nullptr;
  }
}

Converter narrower(ElementType to) {
  if (to == Float32) return convert_all<int64_t, float>;
  if (to == Float64) return convert_all<int64_t, double>;
  if (to == Bool) return convert_all<int64_t, bool>;
  switch (element_size(to)) {
    case 1: return convert_all<int64_t, uint8_t>;
    case 2: return convert_all<int64_t, uint16_t>;
    case 4: return convert_all<int64_t, uint32_t>;
    default: return nullptr;
  }
}

}  // namespace

void convert(ElementType from_type, const void* from, ElementType to_type, void* to, size_t count) {
  if (count == 0) return;
  from_type = storage_type(from_type);
  to_type = storage_type(to_type);
  if (const Converter direct = direct_converter(from_type, to_type)) return direct(from, to, count);

  const size_t from_size = element_size(from_type);
  const size_t to_size = element_size(to_type);
  const Converter widen = widener(from_type);
  const Converter narrow = narrower(to_type);
  if (from_type == to_type || (widen == nullptr && narrow == nullptr)) {
    std::memmove(to, from, count * to_size);
  } else if (widen == nullptr || narrow == nullptr) {
    (widen == nullptr ? narrow : widen)(from, to, count);
  } else {
    std::array<int64_t, 256> block;
    for (size_t done = 0; done < count; done += block.size()) {
      const size_t length = std::min(block.size(), count - done);
      widen(static_cast<const std::byte*>(from) + done * from_size, block.data(), length);
      narrow(block.data(), static_cast<std::byte*>(to) + done * to_size, length);
    }
  }
}

[[gnu::noinline]] void round_to_float16(float* values, size_t count) {
  const auto exponent_bits = constant_bits<I32x4, 0x7F800000>();
  const auto sign_bit = constant_bits<I32x4, 0x80000000>();
  for (size_t done = 0; done < count; done += kLanes) {
    const F32x4 x = load(values + done);
    const auto power = std::bit_cast<F32x4>(std::bit_cast<I32x4>(x) & exponent_bits);
    // A float this large has the steps that a half has at x.
    const F32x4 rounder = at_most(at_least(power, constant<0x1p-14F>()), constant<0x1p16F>()) * constant<0x1p13F>();
    const F32x4 magnitude = absolute(x) + rounder - rounder;
    const I32x4 bits = magnitude > constant<65504.0F>() ? exponent_bits : std::bit_cast<I32x4>(magnitude);
    store_up_to(values + done, std::bit_cast<F32x4>(bits | (std::bit_cast<I32x4>(x) & sign_bit)), count - done);
  }
}

}  // namespace tenrec::kernels
