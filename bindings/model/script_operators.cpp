#include "bindings/model/script_operators.h"

#include "bindings/attributes.h"
#include "bindings/conversions.h"

namespace tenrec::bindings {

bool ScriptOperators::computes(const Node& node) const {
  return operators_.call<val>("computes", to_js(node)).isTrue();
}

size_t ScriptOperators::bind(const Node& node, const Attributes& attributes, const Values& inputs,
                             std::span<ValueType> outputs) {
  const val types =
      array_of(inputs, [](const Value* input) { return input == nullptr ? val::null() : to_js(input->type); });
  const val described = array_of(attributes, [](const Attribute& attribute) { return to_js(attribute); });
  const val bound = operators_.call<val>("bind", to_js(node), types, described);
  // The script has kept the reason. This code is one that no importer passes over.
  if (bound.isUndefined()) fail(ErrorCode::InvalidInput, "its shape rule failed");
  // Two dimensions of one name may differ, as in a file.
  for (unsigned slot = 0; slot < outputs.size(); ++slot)
    outputs[slot] = to_value_type(bound["outputs"][slot], Dim::unknown);
  return bound["number"].as<unsigned>();
}

}  // namespace tenrec::bindings
