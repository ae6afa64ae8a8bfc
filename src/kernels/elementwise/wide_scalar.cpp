#include <cmath>
#include <optional>

#include "kernels/elementwise/wide.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

using enum BinaryOp;

template <class T>
TENREC_INLINE T apply_ordering(BinaryOp op, T a, T b, bool less, bool greater) {
  switch (op) {
    case Max: return less || std::isnan(b) ? b : a;
    case Min: return greater || std::isnan(b) ? b : a;
    case Less: return less;
    case LessOrEqual: return less || a == b;
    case Greater: return greater;
    case GreaterOrEqual: return greater || a == b;
    default: return a == b;
  }
}

TENREC_INLINE double apply_real(BinaryOp op, double a, double b) {
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Pow: return std::pow(a, b);
    case PRelu: return a < 0 ? a * b : a;
    case Remainder: return std::fmod(a, b);
    case Atan2: return std::atan2(a, b);
    case Mod: {
      const double remainder = std::fmod(a, b);
      if (remainder == 0) return std::copysign(0.0, b);
      return (remainder < 0) != (b < 0) ? remainder + b : remainder;
    }
    default: return apply_ordering(op, a, b, a < b, b < a);
  }
}

// Integers are unsigned here, so that they wrap, and are read as signed where the sign matters.
std::optional<uint64_t> divide(BinaryOp op, bool is_signed, uint64_t a, uint64_t b) {
  if (b == 0) return std::nullopt;
  if (!is_signed) return op == Div ? a / b : a % b;
  const auto divisor = static_cast<int64_t>(b);
  if (divisor == -1) return op == Div ? -a : 0;  // The instruction would trap on the lowest integer.
  if (op == Div) return static_cast<int64_t>(a) / divisor;
  const int64_t remainder = static_cast<int64_t>(a) % divisor;
  return op == Mod && remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

std::optional<uint64_t> raise(bool is_signed, uint64_t base, uint64_t exponent) {
  if (is_signed && static_cast<int64_t>(exponent) < 0) {
    if (base == 0) return std::nullopt;
    if (base != 1 && base != UINT64_MAX) return 0;
  }
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

TENREC_INLINE std::optional<uint64_t> apply_integer(BinaryOp op, bool is_signed, uint64_t a, uint64_t b) {
  const uint64_t sign = is_signed ? uint64_t{1} << 63 : 0;
  switch (op) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div:
    case Mod:
    case Remainder: return divide(op, is_signed, a, b);
    case Pow: return raise(is_signed, a, b);
    case PRelu: return (a & sign) != 0 ? a * b : a;
    case ShiftLeft: return b < 64 ? a << b : 0;
    case ShiftRight: return b < 64 ? a >> b : 0;
    default: return apply_ordering(op, a, b, (a ^ sign) < (b ^ sign), (b ^ sign) < (a ^ sign));
  }
}

}  // namespace

ElementType wide_type(ElementType type) {
  if (is_float(type)) return ElementType::Float64;
  return type == ElementType::Uint64 ? ElementType::Uint64 : ElementType::Int64;
}

bool apply_wide(BinaryOp op, ElementType type, WideOperands operands, size_t count) {
  auto [a, b, y, a_step, b_step, y_step] = operands;
  for (; count > 0; --count, a += a_step * kWideSize, b += b_step * kWideSize, y += y_step * kWideSize) {
    if (type == ElementType::Float64) {
      store_as(y, apply_real(op, load_as<double>(a), load_as<double>(b)));
    } else {
      const auto result = apply_integer(op, type == ElementType::Int64, load_as<uint64_t>(a), load_as<uint64_t>(b));
      if (!result) return false;
      store_as(y, *result);
    }
  }
  return true;
}

}  // namespace tenrec::kernels
