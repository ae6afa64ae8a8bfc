#include "tensor/narrow_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tenrec {
namespace {

constexpr uint32_t kAbsent = UINT32_MAX;

// Codes are without the sign bit. A type whose NaN is the sign bit alone has no negative zero.
struct Format {
  uint32_t sign;
  int mantissa_bits;
  int bias;
  uint32_t largest;
  uint32_t infinity;
  uint32_t nan;
};

Format format_of(ElementType type) {
  using enum ElementType;
  switch (type) {
    case Float16: return {0x8000, 10, 15, 0x7BFF, 0x7C00, 0x7E00};
    case Bfloat16: return {0x8000, 7, 127, 0x7F7F, 0x7F80, 0x7FC0};
    case Float8E4M3Fn: return {0x80, 3, 7, 0x7E, kAbsent, 0x7F};
    case Float8E4M3Fnuz: return {0x80, 3, 8, 0x7F, kAbsent, 0x80};
    case Float8E5M2: return {0x80, 2, 15, 0x7B, 0x7C, 0x7E};
    case Float8E5M2Fnuz: return {0x80, 2, 16, 0x7F, kAbsent, 0x80};
    default: return {0x8, 1, 1, 0x7, kAbsent, kAbsent};
  }
}

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

int exponent_of(double magnitude) { return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023; }

// float8e8m0 is a bare exponent: no sign, no zero and no infinity.
constexpr uint32_t kExponentOnlyNan = 0xFF;

uint32_t encode_exponent_only(double value, bool saturate) {
  if (std::isnan(value)) return kExponentOnlyNan;
  const int code = exponent_of(std::fabs(value) * (4.0 / 3.0)) + 127;
  if (code >= 0 && code < 0xFF) return code;
  return saturate ? std::clamp(code, 0, 0xFE) : kExponentOnlyNan;
}

}  // namespace

float decode_narrow_float(ElementType type, uint32_t bits) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  if (type == ElementType::Float8E8M0) {
    return bits == kExponentOnlyNan ? kNan : static_cast<float>(power_of_two(static_cast<int>(bits) - 127));
  }
  const Format format = format_of(type);
  if (bits == format.nan) return kNan;
  const uint32_t code = bits & ~format.sign;
  float magnitude = code == format.infinity ? std::numeric_limits<float>::infinity() : kNan;
  if (code <= format.largest) {
    const int exponent = std::max(static_cast<int>(code >> format.mantissa_bits), 1);
    const uint32_t steps = code - ((exponent - 1) << format.mantissa_bits);
    magnitude = static_cast<float>(steps * power_of_two(exponent - format.bias - format.mantissa_bits));
  }
  return (bits & format.sign) != 0 ? -magnitude : magnitude;
}

uint32_t encode_narrow_float(ElementType type, double value, bool saturate) {
  if (type == ElementType::Float8E8M0) return encode_exponent_only(value, saturate);
  const Format format = format_of(type);
  const uint32_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value)) return format.nan == kAbsent ? format.sign : sign | format.nan;

  const double magnitude = std::min(std::fabs(value), 0x1p200);
  const int exponent = std::max(exponent_of(magnitude) + format.bias, 1);
  const double steps = std::nearbyint(magnitude * power_of_two(format.bias + format.mantissa_bits - exponent));
  const uint32_t code = static_cast<uint32_t>(steps) + ((exponent - 1) << format.mantissa_bits);
  if (code == 0 && format.nan == format.sign) return 0;
  if (code <= format.largest) return sign | code;
  if (saturate || format.nan == kAbsent) return sign | format.largest;
  return sign | (format.infinity == kAbsent ? format.nan : format.infinity);
}

}  // namespace tenrec
