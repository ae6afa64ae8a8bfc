#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "base/parse_real.h"
#include "cpu/operators.h"
#include "kernels/elementwise/convert.h"
#include "ops/cast.h"
#include "tensor/encoding.h"
#include "tensor/narrow_float.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum Cast::Input;
using Rounding = Cast::Rounding;

struct Conversion {
  ElementType from;
  ElementType to;
  bool saturate;
  Rounding exponent_rounding;
};

double round_narrow(const Conversion& conversion, double value) {
  if (conversion.to == Float8E8M0 && conversion.exponent_rounding != Rounding::Nearest && std::isnormal(value)) {
    int exponent = 0;
    const bool exact = std::fabs(std::frexp(value, &exponent)) == 0.5;
    value = std::ldexp(1.0, exact || conversion.exponent_rounding == Rounding::Down ? exponent - 1 : exponent);
  }
  const bool saturate = conversion.saturate && encoded_bits(conversion.to) <= 8;
  return decode_narrow_float(conversion.to, encode_narrow_float(conversion.to, value, saturate));
}

// Narrow types are stored wider than they are, so their values are rounded or wrapped here.
void convert_numbers(const Conversion& conversion, const void* from, std::byte* to, size_t count) {
  if (is_stored_as_encoded(conversion.to) || is_integer(conversion.to)) {
    kernels::convert(conversion.from, from, conversion.to, to, count);
    if (is_stored_as_encoded(conversion.to)) return;
    const uint32_t mask = (1U << encoded_bits(conversion.to)) - 1;
    const uint32_t sign = is_signed_integer(conversion.to) ? mask / 2 + 1 : 0;
    for (size_t index = 0; index < count; ++index) {
      to[index] = static_cast<std::byte>(((static_cast<uint32_t>(to[index]) & mask) ^ sign) - sign);
    }
    return;
  }
  if (conversion.to == Float16 && is_stored_as_float32(conversion.from)) {
    kernels::convert(Float32, from, Float32, to, count);
    return kernels::round_to_float16(reinterpret_cast<float*>(to), count);
  }
  std::array<double, 128> block{};
  for (size_t done = 0; done < count; done += block.size()) {
    const size_t length = std::min(block.size(), count - done);
    const std::byte* source = static_cast<const std::byte*>(from) + done * element_size(conversion.from);
    kernels::convert(conversion.from, source, Float64, block.data(), length);
    for (size_t index = 0; index < length; ++index) {
      reinterpret_cast<float*>(to)[done + index] = static_cast<float>(round_narrow(conversion, block[index]));
    }
  }
}

// The fewest digits that read back as the same number.
std::string print_number(ElementType type, const std::byte* element) {
  if (type == Uint64) return std::to_string(*reinterpret_cast<const uint64_t*>(element));
  if (!is_float(type)) {
    int64_t integer = 0;
    kernels::convert(type, element, Int64, &integer, 1);
    return std::to_string(integer);
  }
  double value = 0;
  kernels::convert(type, element, Float64, &value, 1);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  std::array<char, 32> digits{};
  for (int precision = type == Float64 ? 15 : 6; precision <= 17; ++precision) {
    std::snprintf(digits.data(), digits.size(), "%.*g", precision, value);
    const double read = *parse_real(digits.data());
    if (type == Float64 ? read == value : static_cast<float>(read) == value) break;
  }
  return digits.data();
}

void parse_number(Conversion conversion, const std::string& string, std::byte* element) {
  char* end = nullptr;
  const char* const finish = string.c_str() + string.size();
  if (is_integer(conversion.to)) {
    // Negative numbers come back wrapped, which is their bit pattern.
    const uint64_t integer = std::strtoull(string.c_str(), &end, 10);
    conversion.from = Int64;
    if (end == finish && !string.empty()) return convert_numbers(conversion, &integer, element, 1);
  }
  const std::optional<double> real = parse_real(string);
  if (!real) fail(ErrorCode::InvalidInput, "\"{}\" is not a number", string);
  conversion.from = Float64;
  convert_numbers(conversion, &*real, element, 1);
}

Step prepare_cast(StepContext& context) {
  const auto& cast = context.node.as<Cast>();
  const Conversion conversion{.from = context.input(kInput).type(),
                              .to = context.output().type(),
                              .saturate = cast.saturate,
                              .exponent_rounding = cast.exponent_rounding};
  return [conversion, count = context.output().count()](const Operands& io) {
    if (conversion.from != String && conversion.to != String)
      return convert_numbers(conversion, io.in(kInput), io.out(), count);
    for (size_t index = 0; index < count; ++index) {
      if (conversion.to == String) {
        io.out<StringHandle>()[index] =
            intern(print_number(conversion.from, io.in(kInput) + index * element_size(conversion.from)));
      } else {
        parse_number(conversion, std::string(string_of(io.in<StringHandle>(kInput)[index])),
                     io.out() + index * element_size(conversion.to));
      }
    }
  };
}

Step prepare_bit_cast(StepContext& context) {
  const Tensor& input = context.input(kInput);
  context.request_scratch(input.bytes());
  return [from = input.type(), to = context.output().type(), count = input.count()](const Operands& io) {
    encode_elements(from, io.in(kInput), io.scratch(), count);
    decode_elements(to, io.scratch(), io.out(), count);
  };
}

constexpr CpuOp kOps[] = {
    {.name = "Cast", .prepare = prepare_cast},
    {.name = "BitCast", .prepare = prepare_bit_cast},
};

}  // namespace

std::span<const CpuOp> cpu_cast_ops() { return kOps; }

}  // namespace tenrec
