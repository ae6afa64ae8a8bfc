#include "tensor/element_type.h"

#include <array>

#include "base/error.h"

namespace tenrec {
namespace {

using enum ElementType;

enum class Family : uint8_t { Other, Float, Signed, Unsigned };

struct Description {
  std::string_view name;
  ElementType storage;
  uint8_t bits;
  Family family;
};

constexpr auto kDescriptions = std::to_array<Description>({
    {"undefined", Undefined, 0, Family::Other},
    {"float32", Float32, 32, Family::Float},
    {"uint8", Uint8, 8, Family::Unsigned},
    {"int8", Int8, 8, Family::Signed},
    {"uint16", Uint16, 16, Family::Unsigned},
    {"int16", Int16, 16, Family::Signed},
    {"int32", Int32, 32, Family::Signed},
    {"int64", Int64, 64, Family::Signed},
    {"string", String, 32, Family::Other},
    {"bool", Bool, 8, Family::Other},
    {"float16", Float32, 16, Family::Float},
    {"float64", Float64, 64, Family::Float},
    {"uint32", Uint32, 32, Family::Unsigned},
    {"uint64", Uint64, 64, Family::Unsigned},
    {"complex64", Undefined, 0, Family::Other},
    {"complex128", Undefined, 0, Family::Other},
    {"bfloat16", Float32, 16, Family::Float},
    {"float8e4m3fn", Float32, 8, Family::Float},
    {"float8e4m3fnuz", Float32, 8, Family::Float},
    {"float8e5m2", Float32, 8, Family::Float},
    {"float8e5m2fnuz", Float32, 8, Family::Float},
    {"uint4", Uint8, 4, Family::Unsigned},
    {"int4", Int8, 4, Family::Signed},
    {"float4e2m1", Float32, 4, Family::Float},
    {"float8e8m0", Float32, 8, Family::Float},
    {"uint2", Uint8, 2, Family::Unsigned},
    {"int2", Int8, 2, Family::Signed},
});

const Description& describe(ElementType type) { return kDescriptions[static_cast<size_t>(type)]; }

}  // namespace

ElementType element_type_numbered(int64_t number) {
  require(number > 0, "{} is not an element type", number);
  if (number >= std::ssize(kDescriptions)) fail(ErrorCode::Unsupported, "element type {} is not supported", number);
  const auto type = static_cast<ElementType>(number);
  if (storage_type(type) == Undefined) fail(ErrorCode::Unsupported, "{} tensors are not supported", type);
  return type;
}

std::optional<ElementType> element_type_named(std::string_view name) {
  for (size_t number = 0; number < kDescriptions.size(); ++number) {
    const Description& description = kDescriptions[number];
    if (description.name == name && description.storage != Undefined) return static_cast<ElementType>(number);
  }
  return std::nullopt;
}

std::string_view name_of(ElementType type) { return describe(type).name; }
void append_text(std::string& out, ElementType type) { out += name_of(type); }

ElementType storage_type(ElementType type) { return describe(type).storage; }
size_t element_size(ElementType type) { return describe(storage_type(type)).bits / 8; }
size_t encoded_bits(ElementType type) { return describe(type).bits; }

bool is_float(ElementType type) { return describe(type).family == Family::Float; }
bool is_signed_integer(ElementType type) { return describe(type).family == Family::Signed; }
bool is_unsigned_integer(ElementType type) { return describe(type).family == Family::Unsigned; }

}  // namespace tenrec
