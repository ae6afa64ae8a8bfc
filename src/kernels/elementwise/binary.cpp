#include "kernels/elementwise/binary.h"

#include <cmath>
#include <utility>

#include "kernels/simd/simd_math.h"

namespace tenrec::kernels {
namespace {

using Bytes = uint8_t __attribute__((vector_size(16)));

constexpr size_t kRun = Stream::kRun;
constexpr size_t kRunVectors = kRun / kLanes;

template <bool kByRuns, class Body>
[[gnu::noinline]] void zip(Stream first, Stream second, float* y, size_t count, Body body) {
  const float* a = first.as<float>();
  const float* b = second.as<float>();
  if constexpr (kByRuns) {
    for (; count >= kRun; count -= kRun) {
      TENREC_UNROLL
      for (size_t at = 0; at < kRun; at += kLanes) store(y + at, body(load(a + at), load(b + at)));
      advance(a, first.step(kRun));
      advance(b, second.step(kRun));
      advance(y, kRun);
    }
  }
  for (; count > 0; count -= kLanes, a += first.step(kLanes), b += second.step(kLanes), y += kLanes) {
    const F32x4 value = body(load(a), load(b));
    if (count < kLanes) return store_first(y, value, count);
    store(y, value);
  }
}

[[gnu::noinline]] F32x4 redo_special_powers(F32x4 base, F32x4 exponent, I32x4 special, F32x4 result) {
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (special[lane] != 0) result[lane] = static_cast<float>(std::pow(double{base[lane]}, double{exponent[lane]}));
  }
  return result;
}

TENREC_INLINE F32x4 any_power(F32x4 base, F32x4 exponent) {
  const F32x4 magnitude = absolute(base);
  const I32x4 whole = __builtin_elementwise_rint(exponent) == exponent;
  const I32x4 odd = whole & (__builtin_elementwise_rint(exponent * 0.5F) * 2 != exponent);
  const I32x4 vanishes = (base == 0) & (exponent > 0);
  const I32x4 sign = std::bit_cast<I32x4>(base) & odd & INT32_MIN;
  const auto result = std::bit_cast<F32x4>((std::bit_cast<I32x4>(power(magnitude, exponent)) & ~vanishes) | sign);
  const I32x4 special =
      ~(((base > 0) | ((base < 0) & whole) | vanishes) & (magnitude + absolute(exponent) < kInfinity));
  return any_lane(special) ? redo_special_powers(base, exponent, special, result) : result;
}

void apply_power(Stream a, Stream b, float* y, size_t count) {
  const float exponent = b.repeated || count == 1 ? *b.as<float>() : 0;
  if (exponent == 2) return apply_binary(BinaryOp::Mul, a, a, y, count);
  if (exponent == 3) return zip<false>(a, a, y, count, [](F32x4 x, F32x4) { return x * x * x; });
  if (exponent == -1) return zip<false>(a, a, y, count, [](F32x4 x, F32x4) { return constant<1.0F>() / x; });
  if (exponent == 0.5F) {
    // Unlike the square root, the power is positive at -0 and at -infinity.
    return zip<false>(a, a, y, count, [](F32x4 x, F32x4) {
      return __builtin_elementwise_sqrt(x == constant<-kInfinity>() ? -x : x + 0.0F);
    });
  }
  zip<false>(a, b, y, count, [](F32x4 base, F32x4 power) { return any_power(base, power); });
}

[[gnu::noinline]] void store_first_bytes(void* to, Bytes vector, size_t count) { std::memcpy(to, &vector, count); }

template <class Vector, class Test>
[[gnu::noinline]] void compare(Stream first, Stream second, uint8_t* y, size_t count, Test test) {
  const float* a = first.as<float>();
  const float* b = second.as<float>();
  for (; count > 0; count -= kRun, a += first.step(kRun), b += second.step(kRun), y += kRun) {
    I32x4 masks[kRunVectors];
    TENREC_UNROLL
    for (size_t index = 0; index < kRunVectors; ++index) {
      masks[index] = test(load_as<Vector>(a + index * kLanes), load_as<Vector>(b + index * kLanes));
    }
    const auto flags = std::bit_cast<Bytes>(narrow_masks(masks[0], masks[1], masks[2], masks[3])) & 1;
    if (count < kRun) return store_first_bytes(y, flags, count);
    store_as(y, flags);
  }
}

template <class Vector>
void compare_as(BinaryOp op, Stream a, Stream b, uint8_t* y, size_t count) {
  if (op == BinaryOp::Equal) return compare<Vector>(a, b, y, count, [](Vector u, Vector v) { return u == v; });
  if (op == BinaryOp::Greater || op == BinaryOp::GreaterOrEqual) std::swap(a, b);
  if (op == BinaryOp::Less || op == BinaryOp::Greater) {
    return compare<Vector>(a, b, y, count, [](Vector u, Vector v) { return u < v; });
  }
  compare<Vector>(a, b, y, count, [](Vector u, Vector v) { return u <= v; });
}

[[gnu::noinline]] void select_words(Stream condition, Stream first, Stream second, float* y, size_t count) {
  using Flags = uint8_t __attribute__((vector_size(kLanes)));
  const uint8_t* flags = condition.as<uint8_t>();
  const float* a = first.as<float>();
  const float* b = second.as<float>();
  for (; count > 0; count -= kLanes, y += kLanes) {
    const F32x4 value = __builtin_convertvector(load_as<Flags>(flags), I32x4) == 0 ? load(b) : load(a);
    if (count < kLanes) return store_first(y, value, count);
    store(y, value);
    flags += condition.step(kLanes);
    a += first.step(kLanes);
    b += second.step(kLanes);
  }
}

template <class T>
void select_scalars(Stream condition, Stream a, Stream b, std::byte* y, size_t count) {
#pragma clang loop vectorize(disable)
  for (size_t index = 0; index < count; ++index) {
    const Stream chosen = condition.as<uint8_t>()[condition.step(index)] != 0 ? a : b;
    store_as(y + index * sizeof(T), load_as<T>(chosen.as<T>() + chosen.step(index)));
  }
}

}  // namespace

void apply_binary(BinaryOp op, Stream a, Stream b, float* y, size_t count) {
  switch (op) {
    case BinaryOp::Add: return zip<true>(a, b, y, count, [](F32x4 u, F32x4 v) { return u + v; });
    case BinaryOp::Sub: return zip<true>(a, b, y, count, [](F32x4 u, F32x4 v) { return u - v; });
    case BinaryOp::Mul: return zip<true>(a, b, y, count, [](F32x4 u, F32x4 v) { return u * v; });
    case BinaryOp::Div: return zip<false>(a, b, y, count, [](F32x4 u, F32x4 v) { return u / v; });
    case BinaryOp::Max: return zip<false>(a, b, y, count, [](F32x4 u, F32x4 v) { return maximum(u, v); });
    case BinaryOp::Min: return zip<false>(a, b, y, count, [](F32x4 u, F32x4 v) { return minimum(u, v); });
    case BinaryOp::PRelu: return zip<true>(a, b, y, count, [](F32x4 u, F32x4 v) { return u < 0 ? u * v : u; });
    default: return apply_power(a, b, y, count);
  }
}

void apply_bitwise(BinaryOp op, Stream a, Stream b, std::byte* y, size_t bytes) {
  for (size_t done = 0; done < bytes; done += sizeof(Bytes)) {
    const auto u = load_as<Bytes>(a.as<std::byte>() + a.step(done));
    const auto v = load_as<Bytes>(b.as<std::byte>() + b.step(done));
    const Bytes value = op == BinaryOp::And ? u & v : op == BinaryOp::Or ? u | v : u ^ v;
    if (bytes - done < sizeof(Bytes)) return store_first_bytes(y + done, value, bytes - done);
    store_as(y + done, value);
  }
}

void compare_floats(BinaryOp op, Stream a, Stream b, uint8_t* y, size_t count) {
  compare_as<F32x4>(op, a, b, y, count);
}

void compare_int32s(BinaryOp op, Stream a, Stream b, uint8_t* y, size_t count) {
  compare_as<I32x4>(op, a, b, y, count);
}

void select(Stream condition, Stream a, Stream b, size_t element_size, std::byte* y, size_t count) {
  switch (element_size) {
    case 1: return select_scalars<uint8_t>(condition, a, b, y, count);
    case 2: return select_scalars<uint16_t>(condition, a, b, y, count);
    case 4: return select_words(condition, a, b, reinterpret_cast<float*>(y), count);
    default: return select_scalars<uint64_t>(condition, a, b, y, count);
  }
}

}  // namespace tenrec::kernels
