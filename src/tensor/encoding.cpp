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

// Whole models come in float16, so its normal numbers skip the general decoder.
void decode_float16(const std::byte* encoded, float* stored, size_t count) {
  for (size_t index = count; index-- > 0;) {
    uint16_t code = 0;
    std::memcpy(&code, encoded + 2 * index, 2);
    const uint32_t magnitude = code & 0x7FFFU;
    if (magnitude - 0x400 < 0x7800) {
      stored[index] = __builtin_bit_cast(float, (code & 0x8000U) << 16 | ((magnitude << 13) + (112U << 23)));
    } else {
      stored[index] = magnitude == 0 && code == 0 ? 0 : decode_narrow_float(ElementType::Float16, code);
    }
  }
}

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
  } else if (type == ElementType::Float16) {
    decode_float16(encoded, floats, count);
  } else if (is_float(type)) {
    for (size_t index = count; index-- > 0;) floats[index] = decode_narrow_float(type, code_at(encoded, index, bits));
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
  for (size_t index = 0; index < count; ++index) {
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
