#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenrec {

// Numbered as in ONNX.
enum class ElementType : uint8_t {
  Undefined,
  Float32,
  Uint8,
  Int8,
  Uint16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Float64,
  Uint32,
  Uint64,
  Bfloat16 = 16,
  Float8E4M3Fn,
  Float8E4M3Fnuz,
  Float8E5M2,
  Float8E5M2Fnuz,
  Uint4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  Uint2,
  Int2,
};

// Throws `unsupported` for complex numbers and for numbers that ONNX hadn't assigned.
ElementType element_type_numbered(int64_t number);
std::optional<ElementType> element_type_named(std::string_view name);
std::string_view name_of(ElementType type);
void append_text(std::string& out, ElementType type);

// How the engine holds a type. Narrow floats are float32 and narrow integers take a byte, so only the edges of a
// model know of them. A string is a handle from tensor/strings.h, and a bool is a byte that is 0 or 1.
ElementType storage_type(ElementType type);
size_t element_size(ElementType type);

// The width in files and in JavaScript.
size_t encoded_bits(ElementType type);

bool is_float(ElementType type);
bool is_signed_integer(ElementType type);
bool is_unsigned_integer(ElementType type);
inline bool is_integer(ElementType type) { return is_signed_integer(type) || is_unsigned_integer(type); }
inline bool is_stored_as_float32(ElementType type) { return storage_type(type) == ElementType::Float32; }

}  // namespace tenrec
