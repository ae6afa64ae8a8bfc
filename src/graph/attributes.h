#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/small_vector.h"
#include "tensor/tensor.h"

namespace tenrec {

// A named, typed constant of a node. A single number or string is held as a list of one.
struct Attribute {
  // `Reference` stands in a function's body for the caller's attribute that `strings[0]` names. `Type` holds an
  // encoded TypeProto there.
  enum class Kind : uint8_t { Int, Float, String, Ints, Floats, Strings, Tensor, Type, Reference };

  Attribute(std::string_view name, Kind kind);
  Attribute(std::string_view name, std::integral auto value) : Attribute(name, Kind::Int) {
    ints.push_back(static_cast<int64_t>(value));
  }
  Attribute(std::string_view name, double value);
  Attribute(std::string_view name, ElementType value);
  Attribute(std::string_view name, std::string_view value);
  Attribute(std::string_view name, const Ints& values);
  Attribute(std::string_view name, std::span<const float> values);
  Attribute(std::string_view name, std::span<const std::string> values);
  Attribute(std::string_view name, const Tensor& value);
  Attribute(const Attribute& other);
  Attribute& operator=(const Attribute& other);
  ~Attribute();

  std::string name;
  Kind kind;
  mutable bool was_read = false;  // Lets the importer refuse an attribute that nothing looked at.
  Ints ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  Tensor tensor;
};

// What a getter throws for an attribute of another kind.
struct WrongAttributeKind : Error {
  WrongAttributeKind(const Attribute& attribute, Attribute::Kind wanted);

  std::string name;
  Attribute::Kind wanted;
};

// The same value as another kind, where nothing is lost: whole numbers as floats, an empty list as any list, and the
// name of an element type as its number.
std::optional<Attribute> converted(const Attribute& attribute, Attribute::Kind kind);

// Each getter throws `invalid-model` if the attribute is of another type, or is absent and has no fallback. An absent
// list is empty.
class Attributes {
 public:
  Attributes();
  Attributes(std::initializer_list<Attribute> attributes);
  Attributes(const Attributes& other);
  Attributes& operator=(const Attributes& other);
  ~Attributes();

  bool has(std::string_view name) const { return find(name) != nullptr; }
  const Attribute* find(std::string_view name) const;

  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  float real(std::string_view name) const;
  float real(std::string_view name, float fallback) const;
  std::string_view string(std::string_view name) const;
  std::string_view string(std::string_view name, std::string_view fallback) const;
  // The position of a string among `choices`, of which the first is the default.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  ElementType element_type(std::string_view name) const;
  ElementType element_type(std::string_view name, ElementType fallback) const;
  const Ints& ints(std::string_view name) const;
  std::span<const float> floats(std::string_view name) const;
  std::span<const std::string> strings(std::string_view name) const;
  // It may be deferred.
  const Tensor& tensor(std::string_view name) const;

  // A copy of those among `names` that are present.
  Attributes only(std::initializer_list<std::string_view> names) const;
  // A copy in which `changes` are set.
  Attributes with(std::initializer_list<Attribute> changes) const;
  void set(const Attribute& attribute);
  void remove(std::string_view name);
  // These spare copies of long lists.
  void reserve(size_t count) { attributes_.reserve(count); }
  void swap(Attributes& other) noexcept { attributes_.swap(other.attributes_); }

  auto begin() const { return attributes_.begin(); }
  auto end() const { return attributes_.end(); }

 private:
  const Attribute* find(std::string_view name, Attribute::Kind kind) const;
  const Attribute& get(std::string_view name, Attribute::Kind kind) const;

  std::vector<Attribute> attributes_;
};

}  // namespace tenrec
