#include "tensor/encoding.h"

#include <bit>
#include <cstring>

#include "tensor/narrow_float.h"

namespace tenrec {
namespace {

uint32_t code_at(const std::byte* encoded, size_t index, size_t bits) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(encoded);
  if (bits == 16) return bytes[2 * index] | bytes[2 * index + 1] << 8;
  const size_t per_byte = 8 / bits;
  return bytes[index / per_byte] >> (index % per_byte * bits) & ((1U << bits) - 1);
}

// Whole models come in float16, and so do their inputs and outputs, so it has loops of its own, four at a time.
using Halves = uint16_t __attribute__((vector_size(8)));
using Words = uint32_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));
constexpr size_t kHalves = sizeof(Halves) / sizeof(uint16_t);

void decode_float16(const std::byte* encoded, float* stored, size_t count) {
  for (size_t index = count / kHalves; index-- > 0;) {
    Halves halves;
    std::memcpy(&halves, encoded + index * sizeof halves, sizeof halves);
    const Words codes = __builtin_convertvector(halves, Words);
    const Floats magnitude = __builtin_bit_cast(Floats, (codes & 0x7FFF) << 13) * 0x1p112F;
    const Words bits =
        __builtin_bit_cast(Words, magnitude) | ((magnitude >= 65536) & 0x7F800000) | (codes & 0x8000) << 16;
    std::memcpy(stored + index * kHalves, &bits, sizeof bits);
  }
}

void encode_float16(const std::byte* stored, std::byte* encoded, size_t count) {
  for (size_t index = 0; index < count / kHalves; ++index) {
    Words bits;
    std::memcpy(&bits, stored + index * sizeof bits, sizeof bits);
    const Words magnitude = bits & 0x7FFFFFFF;
    // Adding a half rounds a small number to whole steps of the subnormals.
    const Words subnormal = __builtin_bit_cast(Words, __builtin_bit_cast(Floats, magnitude) + 0.5F) - 0x3F000000;
    const Words normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    const Words finite = magnitude < 113 << 23 ? subnormal : normal;
    const Words codes = magnitude > 0x7F800000 ? 0x7E00 : finite > 0x7C00 ? 0x7C00 : finite;
    const Halves halves = __builtin_convertvector(codes | (bits >> 16 & 0x8000), Halves);
    std::memcpy(encoded + index * sizeof halves, &halves, sizeof halves);
  }
}

size_t in_vectors(ElementType type, size_t count) { return type == ElementType::Float16 ? count - count % kHalves : 0; }

}  // namespace

uint64_t encoded_size(ElementType type, uint64_t count) { return (count * encoded_bits(type) + 7) / 8; }

// The loops run backwards, since elements only widen.
void decode_elements(ElementType type, const std::byte* encoded, std::byte* stored, size_t count) {
  const size_t bits = encoded_bits(type);
  auto* floats = reinterpret_cast<float*>(stored);
  if (type == ElementType::Bool) {
    for (size_t index = 0; index < count; ++index) stored[index] = std::byte{encoded[index] != std::byte{0}};
  } else if (is_stored_as_encoded(type)) {
    if (encoded != stored && count > 0) std::memcpy(stored, encoded, count * element_size(type));
  } else if (is_float(type)) {
    const size_t whole = in_vectors(type, count);
    for (size_t index = count; index-- > whole;)
      floats[index] = decode_narrow_float(type, code_at(encoded, index, bits));
    decode_float16(encoded, floats, whole);
  } else {
    const uint32_t sign = is_signed_integer(type) ? 1U << (bits - 1) : 0;
    for (size_t index = count; index-- > 0;) {
      stored[index] = static_cast<std::byte>((code_at(encoded, index, bits) ^ sign) - sign);
    }
  }
}

void encode_elements(ElementType type, const std::byte* stored, std::byte* encoded, size_t count) {
  if (count == 0) return;
  if (is_stored_as_encoded(type)) {
    std::memcpy(encoded, stored, count * element_size(type));
    return;
  }
  const size_t bits = encoded_bits(type);
  const bool floats = is_float(type);
  uint32_t pending = 0;
  size_t pending_bits = 0;
  const size_t whole = in_vectors(type, count);
  encode_float16(stored, encoded, whole);
  encoded += whole * sizeof(uint16_t);
  for (size_t index = whole; index < count; ++index) {
    const uint32_t code = floats ? encode_narrow_float(type, reinterpret_cast<const float*>(stored)[index], false)
                                 : static_cast<uint32_t>(stored[index]) & ((1U << bits) - 1);
    pending |= code << pending_bits;
    for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8, pending >>= 8) {
      *encoded++ = static_cast<std::byte>(pending);
    }
  }
  if (pending_bits > 0) *encoded = static_cast<std::byte>(pending);
}

}  // namespace tenrec
