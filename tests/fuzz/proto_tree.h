#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenrec::fuzz {

// What a field of an ONNX file holds. Those from Model on are messages.
enum class Kind : uint8_t {
  Integer,
  Float,
  Double,
  Bytes,
  ValueName,
  Model,
  Opset,
  Function,
  Graph,
  Node,
  Attribute,
  Tensor,
  SparseTensor,
  ValueInfo,
  Type,
  TensorType,
  ItemType,
  MapType,
  Shape,
  Dimension,
};

// A protobuf field with all that is in it. It is valid protobuf however it is changed.
struct Field {
  static Field of(uint32_t number, int64_t integer) { return {.number = number, .integer = integer}; }
  static Field of(uint32_t number, std::string bytes, Kind kind = Kind::Bytes) { return {number, kind, 0, bytes}; }
  static Field of(uint32_t number, Kind kind, std::vector<Field> children) { return {number, kind, 0, {}, children}; }

  // Pointers and references last until a field is added to or removed from this one.
  std::vector<Field*> all(uint32_t field);
  std::vector<Field*> descendants(Kind wanted);
  // The first with that number, which is added if there is none.
  Field& child(uint32_t field, Kind kind_if_new);
  std::string text(uint32_t field) const;
  void remove_all(uint32_t field);
  void remove(const Field& child) { children.erase(children.begin() + (&child - children.data())); }

  uint32_t number = 0;
  Kind kind = Kind::Integer;
  int64_t integer = 0;  // Also the bits of a Float or a Double.
  std::string bytes{};
  std::vector<Field> children{};
};

// Nothing if the file isn't protobuf. Packed numbers become a field each.
std::optional<Field> parse_model(std::string_view file);
std::string serialize(const Field& message);

}  // namespace tenrec::fuzz
