#include "script_operators.h"

#include "attributes.h"
#include "conversions.h"

namespace tenrec::bindings {
namespace {

val identify(const Node& node) {
  val identity = val::object();
  identity.set("name", node.name());
  identity.set("domain", node.domain);
  identity.set("op", node.op);
  identity.set("version", static_cast<double>(node.version));
  identity.set("outputCount", node.outputs().size());
  return identity;
}

}  // namespace

bool ScriptOperators::computes(const Node& node) const {
  return operators_.call<val>("computes", identify(node)).isTrue();
}

size_t ScriptOperators::bind(const Node& node, const Attributes& attributes, const Values& inputs,
                             std::span<ValueType> outputs) {
  const val types =
      array_of(inputs, [](const Value* input) { return input == nullptr ? val::null() : to_js(input->type); });
  const val described = array_of(attributes, [](const Attribute& attribute) { return to_js(attribute); });
  const val bound = operators_.call<val>("bind", identify(node), types, described);
  // The script has kept the reason. This code is one that no importer passes over.
  if (bound.isUndefined()) fail(ErrorCode::InvalidInput, "its shape rule failed");
  // Two dimensions of one name may differ, as in a file.
  for (unsigned slot = 0; slot < outputs.size(); ++slot)
    outputs[slot] = to_value_type(bound["outputs"][slot], Dim::unknown);
  return bound["number"].as<unsigned>();
}

}  // namespace tenrec::bindings
