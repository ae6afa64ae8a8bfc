// Variables and hash tables.
#include "formats/tflite/operation.h"
#include "formats/tflite/weights.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

Resource& resource_of(const Operation& op) {
  Resource* const resource = op.operand(0).resource;
  if (resource == nullptr) fail(ErrorCode::Unsupported, "its resource must come from VAR_HANDLE or HASHTABLE");
  return *resource;
}

void translate_call_once(Operation& op) { op.frame.translation.call_once(op.option<int32_t>(0)); }

void translate_var_handle(Operation& op) {
  enum { kContainer, kSharedName };
  const std::string_view container = op.options.string(kContainer);
  const std::string name(op.options.string(kSharedName));
  const std::string key = text("variable {} {}{}", container.size(), container, name);
  op.set_operand(0, {.resource = &op.frame.translation.resource(key, name.empty() ? "variable" : name)});
}

// A read declares the more general type: an initial value has no dynamic sizes.
void translate_read_variable(Operation& op) {
  Resource& variable = resource_of(op);
  if (variable.declared == nullptr || op.output_info().dims.contains(TensorInfo::kDynamic))
    variable.declared = &op.output_info();
  op.set_operand(0, {op.frame.variables.read(variable)});
}

void translate_assign_variable(Operation& op) {
  Resource& variable = resource_of(op);
  if (variable.declared == nullptr) variable.declared = &op.info(1);
  op.frame.variables.assign(variable, op.stored(1));
}

void translate_hashtable(Operation& op) {
  op.set_operand(0, {.resource = &op.frame.translation.resource(text("table {}", op.option<int32_t>(0)), "table")});
}

Tensor constant_column(Operation& op, size_t slot) {
  Value* const column = op.stored(slot);
  if (!column->is_constant() || (column->element() != String && column->element() != Int64))
    fail(ErrorCode::Unsupported, "input {} must be constant strings or int64 numbers", slot);
  return column->initializer.reshaped({static_cast<int64_t>(column->initializer.count())});
}

// As in LiteRT, only the first import counts.
void translate_hashtable_import(Operation& op) {
  Resource& table = resource_of(op);
  if (!table.keys.is_none()) return;
  table.keys = constant_column(op, 1);
  table.values = constant_column(op, 2);
  require(table.keys.count() == table.values.count(), "it has {} keys, but {} values", table.keys.count(),
          table.values.count());
}

void translate_hashtable_find(Operation& op) {
  constexpr std::string_view kDomain = "ai.onnx.ml";
  constexpr int64_t kOpsetWithTensors = 4;
  const Resource& table = resource_of(op);
  require(!table.keys.is_none(), "its table was never filled");
  const Attributes columns{
      {"keys_tensor", table.keys}, {"values_tensor", table.values}, {"default_tensor", constant_column(op, 2)}};
  for (const Attribute& column : columns) op.draft.file().spend_on_weights(weight_bytes(column.tensor));
  const Values found = op.emit_all("LabelEncoder", {op.stored(1)}, columns, {table.values.type()});
  found[0]->producer()->domain = kDomain;
  op.draft.need_opset(kDomain, kOpsetWithTensors);
  op.set_outputs(found);
}

void translate_hashtable_size(Operation& op) {
  op.set_output(0, op.ints({static_cast<int64_t>(resource_of(op).keys.count())}));
}

constexpr Translator kTranslators[] = {
    {129, "CALL_ONCE", translate_call_once},           {142, "VAR_HANDLE", translate_var_handle},
    {143, "READ_VARIABLE", translate_read_variable},   {144, "ASSIGN_VARIABLE", translate_assign_variable},
    {136, "HASHTABLE", translate_hashtable},           {138, "HASHTABLE_IMPORT", translate_hashtable_import},
    {137, "HASHTABLE_FIND", translate_hashtable_find}, {139, "HASHTABLE_SIZE", translate_hashtable_size},
};

}  // namespace

std::span<const Translator> resource_translators() { return kTranslators; }

}  // namespace tenrec::tflite
