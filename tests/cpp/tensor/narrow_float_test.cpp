#include "tensor/narrow_float.h"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>

#include "kernels/elementwise/convert.h"
#include "tensor/encoding.h"

namespace tenrec {

using enum ElementType;

TEST_CASE("every code of every narrow float survives decoding and encoding") {
  for (const ElementType type :
       {Float16, Bfloat16, Float8E4M3Fn, Float8E4M3Fnuz, Float8E5M2, Float8E5M2Fnuz, Float4E2M1, Float8E8M0}) {
    size_t changed = 0;
    for (uint32_t code = 0; code < 1U << encoded_bits(type); ++code) {
      const float value = decode_narrow_float(type, code);
      const uint32_t again = encode_narrow_float(type, value, false);
      changed += (std::isnan(value) ? std::isnan(decode_narrow_float(type, again)) : again == code) ? 0 : 1;
    }
    CHECK_MESSAGE(changed == 0, name_of(type));
  }
}

TEST_CASE("narrow floats round ties to even, and overflow as their type does") {
  CHECK(encode_narrow_float(Float16, 1 + 0x1p-11, false) == 0x3C00);
  CHECK(encode_narrow_float(Float16, 1 + 0x3p-11, false) == 0x3C02);
  CHECK(encode_narrow_float(Float16, 0x1p-25, false) == 0);
  CHECK(encode_narrow_float(Float16, 65519, false) == 0x7BFF);
  CHECK(encode_narrow_float(Float16, 65520, false) == 0x7C00);
  CHECK(decode_narrow_float(Float8E4M3Fn, encode_narrow_float(Float8E4M3Fn, -1e9, true)) == -448);
  CHECK(std::isnan(decode_narrow_float(Float8E4M3Fn, encode_narrow_float(Float8E4M3Fn, 1e9, false))));
  CHECK(encode_narrow_float(Float8E5M2Fnuz, -0.0, false) == 0);
}

TEST_CASE("float16's fast decoder agrees with the general one") {
  std::vector<uint16_t> codes(1 << 16);
  for (size_t code = 0; code < codes.size(); ++code) codes[code] = static_cast<uint16_t>(code);
  std::vector<float> values(codes.size());
  decode_elements(Float16, reinterpret_cast<std::byte*>(codes.data()), reinterpret_cast<std::byte*>(values.data()),
                  codes.size());
  size_t wrong = 0;
  for (const uint16_t code : codes) {
    const float expected = decode_narrow_float(Float16, code);
    wrong += (std::isnan(expected) ? std::isnan(values[code]) : values[code] == expected) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("float16's fast encoder and rounding agree with the general ones, at and beside every tie") {
  std::vector<float> values{INFINITY, -INFINITY, NAN, 1e30F, 1e-30F};
  for (uint32_t high = 0x33000; high <= 0x47801; ++high) {
    for (const uint32_t bits : {high << 12, (high << 12) + 1, (high << 12) - 1 + 0x80000000})
      values.push_back(std::bit_cast<float>(bits));
  }
  std::vector<uint16_t> codes(values.size());
  encode_elements(Float16, reinterpret_cast<std::byte*>(values.data()), reinterpret_cast<std::byte*>(codes.data()),
                  codes.size());
  std::vector<float> rounded = values;
  rounded.resize(values.size() + 4);
  kernels::round_to_float16(rounded.data(), values.size());
  size_t wrong = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    const uint32_t expected = encode_narrow_float(Float16, values[index], false);
    if (std::isnan(values[index])) {
      wrong += std::isnan(decode_narrow_float(Float16, codes[index])) && std::isnan(rounded[index]) ? 0 : 1;
    } else {
      wrong += codes[index] == expected && rounded[index] == decode_narrow_float(Float16, expected) ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("4-bit integers unpack low half first, in place, with their sign") {
  std::array<int8_t, 3> elements{static_cast<int8_t>(0x7F), 0x08, 0};
  auto* bytes = reinterpret_cast<std::byte*>(elements.data());
  decode_elements(Int4, bytes, bytes, 3);
  CHECK(elements == std::array<int8_t, 3>{-1, 7, -8});
}

}  // namespace tenrec
