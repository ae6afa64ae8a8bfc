#include "bindings/attributes.h"

#include <algorithm>
#include <utility>

#include "bindings/conversions.h"

namespace tenrec::bindings {
namespace {

constexpr const char* kKindNames[] = {"int",     "float",  "string", "ints",     "floats",
                                      "strings", "tensor", "type",   "reference"};

}  // namespace

val to_js(const Attribute& attribute) {
  val described = val::object();
  described.set("name", attribute.name);
  described.set("kind", val(kKindNames[std::to_underlying(attribute.kind)]));
  described.set("ints", array_of(attribute.ints, [](int64_t number) { return val(number); }));
  described.set("floats", array_of(attribute.floats, [](float number) { return val(number); }));
  described.set("strings", array_of(attribute.strings, [](const std::string& string) { return val(string); }));
  if (attribute.kind == Attribute::Kind::Tensor) described.set("tensor", copy_to_js(attribute.tensor));
  return described;
}

Attribute to_attribute(const val& described) {
  const auto* kind = std::find(std::begin(kKindNames), std::end(kKindNames), described["kind"].as<std::string>());
  Attribute attribute(described["name"].as<std::string>(), static_cast<Attribute::Kind>(kind - kKindNames));
  for_each(described["ints"], [&](const val& number) { attribute.ints.push_back(number.as<int64_t>()); });
  for_each(described["floats"], [&](const val& number) { attribute.floats.push_back(number.as<float>()); });
  attribute.strings = to_strings(described["strings"]);
  if (attribute.kind == Attribute::Kind::Tensor) attribute.tensor = constant_from_js(described["tensor"]);
  return attribute;
}

}  // namespace tenrec::bindings
