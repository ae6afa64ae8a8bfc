#include "proto_tree.h"

#include <algorithm>
#include <bit>

#include "onnx/fields.h"
#include "onnx/message.h"

namespace tenrec::fuzz {
namespace {

using enum Kind;
using namespace fields;

struct Member {
  Kind parent;
  uint32_t number;
  Kind kind;
};

// Any other field that has a length is Bytes.
constexpr Member kMembers[] = {
    {Model, model::kGraph, Graph},
    {Model, model::kOpsetImport, Opset},
    {Model, model::kFunctions, Function},
    {Function, function::kInput, ValueName},
    {Function, function::kOutput, ValueName},
    {Function, function::kNode, Node},
    {Function, function::kOpsetImport, Opset},
    {Function, function::kAttributeProto, Attribute},
    {Graph, graph::kNode, Node},
    {Graph, graph::kInitializer, Tensor},
    {Graph, graph::kInput, ValueInfo},
    {Graph, graph::kOutput, ValueInfo},
    {Graph, graph::kValueInfo, ValueInfo},
    {Graph, graph::kSparseInitializer, SparseTensor},
    {Node, node::kInput, ValueName},
    {Node, node::kOutput, ValueName},
    {Node, node::kAttribute, Attribute},
    {Attribute, attribute::kTensor, Tensor},
    {Attribute, attribute::kGraph, Graph},
    {Attribute, attribute::kFloats, Float},
    {Attribute, attribute::kInts, Integer},
    {Attribute, attribute::kTypeProto, Type},
    {Attribute, attribute::kSparseTensor, SparseTensor},
    {Tensor, tensor::kDims, Integer},
    {Tensor, tensor::kFloatData, Float},
    {Tensor, tensor::kInt32Data, Integer},
    {Tensor, tensor::kInt64Data, Integer},
    {Tensor, tensor::kName, ValueName},
    {SparseTensor, sparse_tensor::kValues, Tensor},
    {SparseTensor, sparse_tensor::kIndices, Tensor},
    {SparseTensor, sparse_tensor::kDims, Integer},
    {ValueInfo, value_info::kName, ValueName},
    {ValueInfo, value_info::kType, Type},
    {Type, type::kTensor, TensorType},
    {Type, type::kSequence, ItemType},
    {Type, type::kOptional, ItemType},
    {Type, type::kMap, MapType},
    {ItemType, pair::kFirst, Type},
    {MapType, pair::kSecond, Type},
    {TensorType, pair::kSecond, Shape},
    {Shape, pair::kFirst, Dimension},
};

Kind kind_of(Kind parent, uint32_t number) {
  for (const Member& member : kMembers) {
    if (member.parent == parent && member.number == number) return member.kind;
  }
  return Bytes;
}

std::vector<Field> parse_fields(protozero::pbf_reader reader, Kind parent) {
  std::vector<Field> found;
  while (reader.next()) {
    const uint32_t number = reader.tag();
    const Kind kind = kind_of(parent, number);
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      found.push_back(Field::of(number, reader.get_int64()));
    } else if (reader.wire_type() == protozero::pbf_wire_type::fixed32) {
      found.push_back({number, Float, reader.get_fixed32()});
    } else if (reader.wire_type() == protozero::pbf_wire_type::fixed64) {
      found.push_back({number, Double, reader.get_sfixed64()});
    } else if (kind == Integer) {
      for (const int64_t value : reader.get_packed_int64()) found.push_back(Field::of(number, value));
    } else if (kind == Float) {
      for (const uint32_t bits : reader.get_packed_fixed32()) found.push_back({number, Float, bits});
    } else if (kind < Model) {
      found.push_back(Field::of(number, reader.get_string(), kind));
    } else {
      found.push_back({number, kind, 0, {}, parse_fields(reader.get_message(), kind)});
    }
  }
  return found;
}

void gather(Field& field, Kind wanted, std::vector<Field*>& found) {
  if (field.kind == wanted) found.push_back(&field);
  for (Field& child : field.children) gather(child, wanted, found);
}

}  // namespace

std::vector<Field*> Field::all(uint32_t field) {
  std::vector<Field*> found;
  for (Field& child : children) {
    if (child.number == field) found.push_back(&child);
  }
  return found;
}

std::vector<Field*> Field::descendants(Kind wanted) {
  std::vector<Field*> found;
  gather(*this, wanted, found);
  return found;
}

Field& Field::child(uint32_t field, Kind kind_if_new) {
  const std::vector<Field*> found = all(field);
  return found.empty() ? children.emplace_back(field, kind_if_new) : *found[0];
}

std::string Field::text(uint32_t field) const {
  const auto found =
      std::find_if(children.begin(), children.end(), [&](const Field& child) { return child.number == field; });
  return found == children.end() ? "" : found->bytes;
}

void Field::remove_all(uint32_t field) {
  std::erase_if(children, [&](const Field& child) { return child.number == field; });
}

std::optional<Field> parse_model(std::string_view file) {
  try {
    return Field{.kind = Model, .children = parse_fields({file.data(), file.size()}, Model)};
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

std::string serialize(const Field& message) {
  std::string encoded;
  protozero::pbf_writer writer(encoded);
  for (const Field& field : message.children) {
    switch (field.kind) {
      case Integer: writer.add_int64(field.number, field.integer); break;
      case Float: writer.add_fixed32(field.number, static_cast<uint32_t>(field.integer)); break;
      case Double: writer.add_sfixed64(field.number, field.integer); break;
      default: writer.add_bytes(field.number, field.kind < Model ? field.bytes : serialize(field));
    }
  }
  return encoded;
}

}  // namespace tenrec::fuzz
