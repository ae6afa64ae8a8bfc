#include "attributes.h"

#include <utility>

#include "conversions.h"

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

}  // namespace tenrec::bindings
