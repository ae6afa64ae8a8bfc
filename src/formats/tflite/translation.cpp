#include "formats/tflite/translation.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/tflite/operation.h"
#include "formats/tflite/operator_table.h"
#include "formats/tflite/schema.h"
#include "formats/tflite/weights.h"

namespace tenrec::tflite {
namespace {

// It becomes a node of its own name. Import then refuses all such at once, but for those that `ops` supplies.
void keep_for_host(Operation& op, const std::string& name) {
  Values inputs;
  // An accelerator's operator has scratch tensors among its inputs.
  for (size_t slot = 0; slot < op.input_count(); ++slot)
    inputs.push_back(op.is_written(slot) ? op.operand(slot).value : nullptr);
  SmallVector<ElementType> types;
  for (size_t slot = 0; slot < op.output_count(); ++slot) types.push_back(op.output_info(slot).type);
  if (types.empty()) return;
  const Values outputs = op.emit_all(name, inputs, op.custom_options(), types);
  outputs[0]->producer()->domain = kCustomDomain;
  op.draft.need_opset(kCustomDomain, 1);
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    outputs[slot]->type = op.output_info(slot).declared_type();
    op.set_operand(slot, {outputs[slot], op.output_info(slot).is_complex ? outputs[slot] : nullptr});
  }
}

}  // namespace

Routine::Routine(int64_t index, const FlatTable& table)
    : index(index),
      table(table),
      inputs(table.ints<int32_t>(fields::subgraph::kInputs)),
      outputs(table.ints<int32_t>(fields::subgraph::kOutputs)),
      tensors_(table.list(fields::subgraph::kTensors)) {}

const TensorInfo& Routine::tensor(int64_t number) {
  const auto found = infos_.find(number);
  return found != infos_.end() ? found->second : infos_.try_emplace(number, tensors_[number]).first->second;
}

Translation::Translation(FlatFile& file, OnnxModel& model)
    : root(file.root()),
      draft(file, model),
      variables(draft, nullptr, &draft.main()),
      codes_(root.list(fields::model::kOperatorCodes)),
      buffers_(root.list(fields::model::kBuffers)) {}

Routine& Translation::routine(int64_t index) {
  return routines_.try_emplace(index, index, root.list(fields::model::kSubgraphs)[index]).first->second;
}

OperatorKind Translation::kind_of(const FlatTable& operation) const {
  using namespace fields::operator_code;
  const FlatTable kind = codes_[operation.scalar<uint32_t>(fields::operation::kCodeIndex)];
  // The old field has room for 127 codes, and the new one is absent from old files.
  const int32_t code = std::max<int32_t>(kind.scalar<int8_t>(kOldCode), kind.scalar<int32_t>(kCode));
  std::string name(code == kCustom ? kind.string(kCustomName) : "");
  const Translator* translator = find_translator(code, name);
  if (code != kCustom) name = translator != nullptr ? translator->name : untranslated_name(code);
  require(!name.empty(), "a custom operator has no name");
  return {name, kind.scalar<int32_t>(kVersion, 1), translator};
}

Value* Translation::constant(Routine& routine, int64_t tensor) {
  Value*& value = routine.constants[tensor];
  if (value != nullptr) return value;
  const TensorInfo& info = routine.tensor(tensor);
  const Tensor data = read_constant(draft.file(), buffers_, info);
  if (!data.is_none()) value = &draft.add_constant(info.name, data);
  return value;
}

Resource& Translation::resource(const std::string& key, const std::string& name) {
  return resources_.try_emplace(key, name, resources_.size()).first->second;
}

void Translation::descend(size_t levels, FunctionRef<void()> write) {
  depth_ += levels;
  if (depth_ > kMaxNesting) fail(ErrorCode::Limit, "subgraphs are nested more than {} deep", kMaxNesting);
  write();
  depth_ -= levels;
}

Operands Translation::call(int64_t index, const Operands& arguments, Variables& variables) {
  Routine& called = routine(index);
  require(arguments.size() == called.inputs.size(), "subgraph {} has {} inputs, but is given {}", index,
          called.inputs.size(), arguments.size());
  draft.file().spend(sizeof(Operand) * (called.inputs.size() + called.outputs.size()));
  std::map<int64_t, Operand> operands;
  for (size_t slot = 0; slot < arguments.size(); ++slot) operands[called.inputs[slot]] = arguments[slot];
  const FlatList operators = called.table.list(fields::subgraph::kOperators);
  descend(1, [&] {
    for (int64_t position = 0; position < std::ssize(operators); ++position)
      translate(called, position, operators[position], operands, variables);
  });

  Operands results;
  for (const int64_t tensor : called.outputs)
    results.push_back(find_operand({*this, called, operands, variables}, tensor));
  return results;
}

void Translation::call_once(int64_t index) {
  if (!called_once_.reserve(text("{}", index))) return;
  Variables assigned(draft, &variables, nullptr);
  draft.within(draft.main(), [&] { call(index, {}, assigned); });
  for (const auto& [number, entry] : assigned.entries()) entry.variable->initial = entry.now;
}

void Translation::translate(Routine& routine, int64_t position, const FlatTable& table,
                            std::map<int64_t, Operand>& operands, Variables& variables) {
  const auto [name, version, translator] = kind_of(table);
  Operation op({*this, routine, operands, variables}, table, text("{}_{}", name, position));
  try {
    if (translator != nullptr) return op.run(*translator, version);
    if (untranslated_.reserve(name)) untranslated_list_ += text(untranslated_list_.empty() ? "{}" : ", {}", name);
    keep_for_host(op, name);
  } catch (Error& error) {
    if (!error.node.empty()) throw;
    Origin{op.label, name}.blame(error);
    if (error.code == ErrorCode::Unsupported && !untranslated_list_.empty())
      error.message += text(". The model also uses operators that Tenrec doesn't support: {}", untranslated_list_);
    throw;
  }
}

}  // namespace tenrec::tflite
