#include "graph/attributes.h"

#include <array>

#include "base/error.h"

namespace tenrec {
namespace {

using Kind = Attribute::Kind;

const char* describe(Kind kind) {
  constexpr std::array kNames{"an integer",        "a float",  "a string", "a list of integers", "a list of floats",
                              "a list of strings", "a tensor", "a type",   "a reference"};
  return kNames[static_cast<size_t>(kind)];
}

const Ints kNoInts{};

}  // namespace

Attribute::Attribute(std::string_view name, Kind kind) : name(name), kind(kind) {}
Attribute::Attribute(std::string_view name, double value) : Attribute(name, Kind::Float) {
  floats.push_back(static_cast<float>(value));
}
Attribute::Attribute(std::string_view name, ElementType value) : Attribute(name, static_cast<int64_t>(value)) {}
Attribute::Attribute(std::string_view name, std::string_view value) : Attribute(name, Kind::String) {
  strings.emplace_back(value);
}
Attribute::Attribute(std::string_view name, const Ints& values) : Attribute(name, Kind::Ints) { ints = values; }
Attribute::Attribute(std::string_view name, std::span<const float> values) : Attribute(name, Kind::Floats) {
  floats.assign(values.begin(), values.end());
}
Attribute::Attribute(std::string_view name, std::span<const std::string> values) : Attribute(name, Kind::Strings) {
  for (const std::string& value : values) strings.push_back(value);
}
Attribute::Attribute(std::string_view name, const Tensor& value) : Attribute(name, Kind::Tensor) { tensor = value; }

// Out of line, since every importer would otherwise carry a copy.
Attribute::Attribute(const Attribute& other) = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute::~Attribute() = default;
Attributes::Attributes() = default;
Attributes::Attributes(std::initializer_list<Attribute> attributes) : attributes_(attributes) {}
Attributes::Attributes(const Attributes& other) = default;
Attributes& Attributes::operator=(const Attributes& other) = default;
Attributes::~Attributes() = default;

WrongAttributeKind::WrongAttributeKind(const Attribute& attribute, Attribute::Kind wanted)
    : Error(ErrorCode::InvalidModel,
            text("attribute \"{}\" is {}, but must be {}", attribute.name, describe(attribute.kind), describe(wanted))),
      name(attribute.name),
      wanted(wanted) {}

std::optional<Attribute> converted(const Attribute& attribute, Attribute::Kind kind) {
  using enum Attribute::Kind;
  if (attribute.kind == String && kind == Int) {
    const std::optional<ElementType> type = element_type_named(attribute.strings[0]);
    return type ? std::optional(Attribute(attribute.name, *type)) : std::nullopt;
  }
  const bool widens = (attribute.kind == Int && kind == Float) || (attribute.kind == Ints && kind == Floats);
  if (!widens && (attribute.kind != Ints || !attribute.ints.empty() || kind != Strings)) return std::nullopt;
  Attribute result(attribute.name, kind);
  for (const int64_t number : attribute.ints) result.floats.push_back(static_cast<float>(number));
  return result;
}

const Attribute* Attributes::find(std::string_view name) const {
  for (const Attribute& attribute : attributes_) {
    if (attribute.name == name) {
      attribute.was_read = true;
      return &attribute;
    }
  }
  return nullptr;
}

const Attribute* Attributes::find(std::string_view name, Kind kind) const {
  const Attribute* attribute = find(name);
  if (attribute != nullptr && attribute->kind != kind) throw WrongAttributeKind(*attribute, kind);
  return attribute;
}

const Attribute& Attributes::get(std::string_view name, Kind kind) const {
  const Attribute* attribute = find(name, kind);
  if (attribute == nullptr) fail(ErrorCode::InvalidModel, "attribute \"{}\" is missing", name);
  return *attribute;
}

int64_t Attributes::integer(std::string_view name) const { return get(name, Kind::Int).ints[0]; }
int64_t Attributes::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

float Attributes::real(std::string_view name) const { return get(name, Kind::Float).floats[0]; }
float Attributes::real(std::string_view name, float fallback) const { return has(name) ? real(name) : fallback; }

std::string_view Attributes::string(std::string_view name) const { return get(name, Kind::String).strings[0]; }
std::string_view Attributes::string(std::string_view name, std::string_view fallback) const {
  return has(name) ? string(name) : fallback;
}

size_t Attributes::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  const std::string_view chosen = string(name, *choices.begin());
  for (const std::string_view& choice : choices) {
    if (choice == chosen) return &choice - choices.begin();
  }
  std::string allowed;
  append_list(allowed, choices);
  fail(ErrorCode::InvalidModel, "attribute \"{}\" is \"{}\", which is none of {}", name, chosen, allowed);
}

ElementType Attributes::element_type(std::string_view name) const { return element_type_numbered(integer(name)); }
ElementType Attributes::element_type(std::string_view name, ElementType fallback) const {
  return integer(name, 0) == 0 ? fallback : element_type(name);
}

const Ints& Attributes::ints(std::string_view name) const {
  const Attribute* attribute = find(name, Kind::Ints);
  return attribute == nullptr ? kNoInts : attribute->ints;
}

std::span<const float> Attributes::floats(std::string_view name) const {
  const Attribute* attribute = find(name, Kind::Floats);
  return attribute == nullptr ? std::span<const float>() : attribute->floats;
}

std::span<const std::string> Attributes::strings(std::string_view name) const {
  const Attribute* attribute = find(name, Kind::Strings);
  return attribute == nullptr ? std::span<const std::string>() : attribute->strings;
}

const Tensor& Attributes::tensor(std::string_view name) const { return get(name, Kind::Tensor).tensor; }

Attributes Attributes::only(std::initializer_list<std::string_view> names) const {
  Attributes kept;
  for (const std::string_view name : names) {
    if (const Attribute* attribute = find(name)) kept.set(*attribute);
  }
  return kept;
}

Attributes Attributes::with(std::initializer_list<Attribute> changes) const {
  Attributes changed = *this;
  for (const Attribute& change : changes) changed.set(change);
  return changed;
}

void Attributes::set(const Attribute& attribute) {
  for (Attribute& held : attributes_) {
    if (held.name == attribute.name) {
      held = attribute;
      return;
    }
  }
  attributes_.push_back(attribute);
}

void Attributes::remove(std::string_view name) {
  if (const Attribute* attribute = find(name))
    attributes_.erase(attributes_.begin() + (attribute - attributes_.data()));
}

}  // namespace tenrec
