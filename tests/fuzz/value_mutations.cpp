#include <bit>
#include <cstring>

#include "base/error.h"
#include "mutations.h"
#include "onnx/fields.h"
#include "tensor/encoding.h"

namespace tenrec::fuzz {
namespace {

using namespace fields;

constexpr int64_t kCommonTypes[] = {1, 1, 2, 3, 6, 7, 7, 8, 9, 10, 11};
constexpr size_t kTypeLimit = 28;
constexpr uint64_t kMostElements =
    4200;  // Enough for a tensor to be deferred, and for a quantised one not to be folded.

int64_t any_type(Dice& dice) {
  return dice.one_in(3) ? static_cast<int64_t>(dice.below(kTypeLimit)) : dice.among(kCommonTypes);
}

ElementType type_of(Field& weight) {
  try {
    return element_type_numbered(weight.child(tensor::kDataType, Kind::Integer).integer);
  } catch (const Error&) {
    return ElementType::Undefined;
  }
}

// Makes the elements fill the tensor's shape, by repeating those that it has.
void refill(Field& weight) {
  const ElementType type = type_of(weight);
  uint64_t count = 1;
  for (const Field* dim : weight.all(tensor::kDims))
    count = std::min(count * std::min(static_cast<uint64_t>(dim->integer), kMostElements), kMostElements);
  if (type == ElementType::Undefined || count == kMostElements) return;
  std::string pattern = weight.text(tensor::kRawData);
  if (pattern.empty()) pattern = std::string("\1\0\0\0\0\0\0\0", 8);
  for (const uint32_t data :
       {tensor::kFloatData, tensor::kInt32Data, tensor::kStringData, tensor::kInt64Data, tensor::kRawData})
    weight.remove_all(data);
  if (type == ElementType::String) {
    weight.children.resize(weight.children.size() + static_cast<size_t>(count), Field::of(tensor::kStringData, "a"));
    return;
  }
  std::string bytes(static_cast<size_t>(encoded_size(type, count)), '\0');
  for (size_t index = 0; index < bytes.size(); ++index) bytes[index] = pattern[index % pattern.size()];
  weight.children.push_back(Field::of(tensor::kRawData, bytes));
}

void change_element(Field& model, Dice& dice) {
  Field* weight = any_of(model.descendants(Kind::Tensor), dice);
  if (weight == nullptr) return;
  const ElementType type = type_of(*weight);
  Field* raw = any_of(weight->all(tensor::kRawData), dice);
  if (raw == nullptr || type == ElementType::Undefined || type == ElementType::String) {
    return change_list(*weight, dice.among(weight->children).number, dice);
  }
  int64_t bits = dice.integer();
  if (type == ElementType::Float32) bits = std::bit_cast<uint32_t>(dice.real());
  if (type == ElementType::Float64) bits = std::bit_cast<int64_t>(double{dice.real()});
  const size_t width = std::max<size_t>(encoded_bits(type) / 8, 1);
  const size_t count = raw->bytes.size() / width;
  const size_t chosen = dice.below(count + 1);
  for (size_t index = 0; index < count; ++index) {
    if (index == chosen || chosen == count) std::memcpy(raw->bytes.data() + index * width, &bits, width);
  }
}

void change_weight(Field& model, Dice& dice) {
  Field* weight = any_of(model.descendants(Kind::Tensor), dice);
  if (weight == nullptr) return;
  if (dice.one_in(4)) {
    weight->child(tensor::kDataType, Kind::Integer).integer = any_type(dice);
  } else if (dice.one_in(4)) {
    weight->children.push_back(Field::of(tensor::kDims, static_cast<int64_t>(dice.below(3))));
  } else {
    change_list(*weight, tensor::kDims, dice);
  }
  if (!dice.one_in(8)) refill(*weight);
}

Field dimension(int64_t size) { return Field::of(pair::kFirst, Kind::Dimension, {Field::of(pair::kFirst, size)}); }

int64_t size_of(const Field& dim) { return dim.children.empty() ? 0 : dim.children[0].integer; }

void open_up(Field& dim, const std::string& name) { dim.children = {Field::of(pair::kSecond, name)}; }

void change_declared_type(Field& model, Dice& dice) {
  Field* type = any_of(model.descendants(Kind::TensorType), dice);
  if (type == nullptr) return;
  Field& shape = type->child(pair::kSecond, Kind::Shape);
  Field* dim = any_of(shape.all(pair::kFirst), dice);
  switch (dim == nullptr ? dice.below(3) : dice.below(9)) {
    case 0: type->remove_all(pair::kSecond); break;
    case 1: type->child(pair::kFirst, Kind::Integer).integer = any_type(dice); break;
    case 2: shape.children.push_back(dimension(static_cast<int64_t>(dice.below(4)))); break;
    case 3: change_list(shape, pair::kFirst, dice); break;
    case 4: open_up(*dim, text("{} or so", size_of(*dim))); break;
    case 5: shape.children.clear(); break;
    default: *dim = dimension(dice.integer());
  }
}

void change_container(Field& model, Dice& dice) {
  Field* outer = any_of(model.descendants(Kind::Type), dice);
  if (outer == nullptr) return;
  if (dice.one_in(3)) {
    const Field inner = *any_of(model.descendants(Kind::Type), dice);
    outer->children = inner.children;
  } else {
    const Field item = Field::of(pair::kFirst, Kind::Type, outer->children);
    outer->children = {Field::of(dice.one_in(3) ? type::kOptional : type::kSequence, Kind::ItemType, {item})};
  }
}

// Changing one size alone mostly gives a mismatch that the first check catches.
void change_size_everywhere(Field& model, Dice& dice) {
  const std::vector<Field*> dims = model.descendants(Kind::Dimension);
  if (dims.empty()) return;
  const int64_t before = size_of(*dice.among(dims));
  const int64_t after = dice.one_in(6) ? 0 : dice.integer();
  const bool opens = dice.one_in(4);
  for (Field* dim : dims) {
    if (size_of(*dim) == before) opens ? open_up(*dim, text("{} at first", before)) : void(*dim = dimension(after));
  }
  for (Field* weight : opens ? std::vector<Field*>() : model.descendants(Kind::Tensor)) {
    bool has_changed = false;
    for (Field* dim : weight->all(tensor::kDims)) {
      if (dim->integer != before) continue;
      dim->integer = after;
      has_changed = true;
    }
    if (has_changed) refill(*weight);
  }
}

void change_type_everywhere(Field& model, Dice& dice) {
  const std::vector<Field*> types = model.descendants(Kind::TensorType);
  if (types.empty()) return;
  const int64_t before = dice.among(types)->child(pair::kFirst, Kind::Integer).integer;
  const int64_t after = any_type(dice);
  for (Field* type : types) {
    int64_t& element = type->child(pair::kFirst, Kind::Integer).integer;
    if (element == before) element = after;
  }
  for (Field* weight : model.descendants(Kind::Tensor)) {
    int64_t& element = weight->child(tensor::kDataType, Kind::Integer).integer;
    if (element != before) continue;
    element = after;
    refill(*weight);
  }
}

void make_input_constant(Field& model, Dice& dice) {
  Field& main = model.child(model::kGraph, Kind::Graph);
  Field* input = any_of(main.all(graph::kInput), dice);
  Field* type = input == nullptr ? nullptr : any_of(input->descendants(Kind::TensorType), dice);
  if (type == nullptr) return;
  Field weight = Field::of(graph::kInitializer, Kind::Tensor,
                           {Field::of(tensor::kName, input->text(value_info::kName), Kind::ValueName),
                            Field::of(tensor::kDataType, type->child(pair::kFirst, Kind::Integer).integer)});
  for (Field* dim : type->descendants(Kind::Dimension))
    weight.children.push_back(Field::of(tensor::kDims, dim->child(pair::kFirst, Kind::Integer).integer));
  refill(weight);
  *input = weight;
}

void make_constant_input(Field& model, Dice& dice) {
  Field& main = model.child(model::kGraph, Kind::Graph);
  Field* weight = any_of(main.all(graph::kInitializer), dice);
  if (weight == nullptr) return;
  Field input = Field::of(graph::kInput, Kind::ValueInfo,
                          {Field::of(value_info::kName, weight->text(tensor::kName), Kind::ValueName)});
  Field& declared = input.child(value_info::kType, Kind::Type).child(type::kTensor, Kind::TensorType);
  declared.child(pair::kFirst, Kind::Integer).integer = weight->child(tensor::kDataType, Kind::Integer).integer;
  Field& shape = declared.child(pair::kSecond, Kind::Shape);
  for (const Field* dim : weight->all(tensor::kDims)) shape.children.push_back(dimension(dim->integer));
  if (dice.one_in(2)) main.remove(*weight);
  main.children.push_back(input);
}

constexpr Mutation kMutations[] = {
    change_element,         change_element,      change_weight,          change_declared_type,
    change_declared_type,   change_container,    change_size_everywhere, change_size_everywhere,
    change_type_everywhere, make_input_constant, make_constant_input,
};

}  // namespace

std::span<const Mutation> value_mutations() { return kMutations; }

}  // namespace tenrec::fuzz
