// Subgraphs. The variables that one assigns become further outputs of its node.
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

Operands operands_from(const Operation& op, size_t first) {
  Operands operands;
  for (size_t slot = first; slot < op.input_count(); ++slot) operands.push_back(op.operand(slot));
  return operands;
}

Value* tensor_of(const Operand& operand) {
  if (operand.value == nullptr || operand.imaginary != nullptr)
    fail(ErrorCode::Unsupported, "a resource or a complex tensor that a branch or a loop computes is not supported");
  return operand.value;
}

void set_operands(Operation& op, const Operands& results) {
  require(results.size() == op.output_count(), "it has {} outputs, but its subgraph {}", op.output_count(),
          results.size());
  for (size_t slot = 0; slot < results.size(); ++slot) op.set_operand(slot, results[slot]);
}

// It names a function, and has the subgraph that computes it.
void translate_composite(Operation& op) {
  set_operands(op, op.frame.translation.call(op.option<int32_t>(1), operands_from(op, 0), op.frame.variables));
}

using Branch = FunctionRef<Operands(Variables&)>;

Operands branch(Operation& op, Term condition, Variables& outer, Branch then, Branch otherwise) {
  Scope scopes[] = {Draft::new_scope("then_branch"), Draft::new_scope("else_branch")};
  Variables variables[] = {{op.draft, &outer, nullptr}, {op.draft, &outer, nullptr}};
  Operands results[2];
  std::map<size_t, Resource*> assigned;
  for (size_t side = 0; side < 2; ++side) {
    op.draft.within(scopes[side], [&] { results[side] = (side == 0 ? then : otherwise)(variables[side]); });
    for (const auto& [number, entry] : variables[side].entries()) assigned[number] = entry.variable;
  }
  require(results[0].size() == results[1].size(), "its branches have {} and {} outputs", results[0].size(),
          results[1].size());
  for (size_t side = 0; side < 2; ++side) {
    op.draft.within(scopes[side], [&] {
      for (const Operand& result : results[side]) op.add_output(tensor_of(result));
      for (const auto& [number, variable] : assigned) op.add_output(variables[side].read(*variable));
    });
  }
  SmallVector<ElementType> types;
  for (const Value* output : scopes[0].graph->outputs()) types.push_back(output->element());
  if (types.empty()) return {};
  const Values outputs = op.emit_all("If", {condition}, {}, types, scopes);
  size_t slot = 0;
  for (Operand& result : results[0]) result = {outputs[slot++]};
  for (const auto& [number, variable] : assigned) outer.assign(*variable, outputs[slot++]);
  return results[0];
}

Operands call_with_arguments(Operation& op, int64_t subgraph, Variables& variables) {
  return op.frame.translation.call(subgraph, operands_from(op, 1), variables);
}

void translate_if(Operation& op) {
  set_operands(op, branch(
                       op, op.stored(0), op.frame.variables,
                       [&](Variables& inner) { return call_with_arguments(op, op.option<int32_t>(0), inner); },
                       [&](Variables& inner) { return call_with_arguments(op, op.option<int32_t>(1), inner); }));
}

// An index that is out of range picks the last.
Operands choose_from(Operation& op, const Ints& subgraphs, size_t index, Variables& outer) {
  const auto chosen = [&](Variables& inner) { return call_with_arguments(op, subgraphs[index], inner); };
  if (index + 1 == subgraphs.size()) return chosen(outer);
  return branch(op, equal(op.stored(0), static_cast<double>(index)), outer, chosen,
                [&](Variables& inner) { return choose_from(op, subgraphs, index + 1, inner); });
}

void translate_case(Operation& op) {
  const Ints subgraphs = op.options.ints<int32_t>(0);
  require(!subgraphs.empty(), "it has no branches");
  op.frame.translation.descend(subgraphs.size(),
                               [&] { set_operands(op, choose_from(op, subgraphs, 0, op.frame.variables)); });
}

// ONNX's Loop tests before its first iteration and at the end of each, so the condition is written twice. What the body
// hands on unchanged, as it does its weights, is read from outside and not carried.
class LoopWriter {
 public:
  explicit LoopWriter(Operation& op)
      : op_(op),
        translation_(op.frame.translation),
        routine_(translation_.routine(op.option<int32_t>(kBody))),
        operands_(operands_from(op, 0)),
        variables_(op.draft, &op.frame.variables, &body_) {
    require(routine_.inputs.size() == operands_.size() && routine_.outputs.size() == operands_.size(),
            "its body must have {} inputs and outputs", operands_.size());
  }

  void write() {
    inputs_ = {nullptr, condition(operands_, op_.frame.variables)};
    op_.draft.within(body_, [&] { write_body(); });
    if (types_.empty()) return set_operands(op_, operands_);
    const Values outputs = op_.emit_all("Loop", inputs_, {}, types_, {&body_, 1});
    size_t next = 0;
    for (const size_t slot : carried_slots_) operands_[slot] = {outputs[next++]};
    for (Resource* variable : carried_variables_) op_.frame.variables.assign(*variable, outputs[next++]);
    set_operands(op_, operands_);
  }

 private:
  enum { kCondition, kBody };

  Term condition(const Operands& operands, Variables& variables) {
    const Operands results = translation_.call(op_.option<int32_t>(kCondition), operands, variables);
    require(results.size() == 1, "its condition has {} outputs", results.size());
    return op_.reshape(tensor_of(results[0]), Ints());
  }

  void carry(Value* first, Value* next) {
    inputs_.push_back(first);
    types_.push_back(first->element());
    op_.add_output(next);
  }

  void write_body() {
    op_.add_input({.element = Int64, .dims = Dims()});
    op_.add_input({.element = Bool, .dims = Dims()});
    Operands arguments = operands_;
    for (size_t slot = 0; slot < arguments.size(); ++slot) {
      if (routine_.outputs[slot] == routine_.inputs[slot] || arguments[slot].resource != nullptr) continue;
      carried_slots_.push_back(slot);
      ValueType type{.element = tensor_of(arguments[slot])->element()};
      if (const size_t rank = routine_.tensor(routine_.inputs[slot]).dims.size()) type.dims = unknown_dims(rank);
      arguments[slot] = {op_.add_input(type)};
    }
    const Operands results = translation_.call(routine_.index, arguments, variables_);
    op_.add_output(condition(results, variables_));
    for (const size_t slot : carried_slots_) carry(operands_[slot].value, tensor_of(results[slot]));

    for (const auto& [number, entry] : variables_.entries()) {
      if (entry.now == entry.start) continue;
      body_.graph->define_input(*entry.start);
      carried_variables_.push_back(entry.variable);
      carry(op_.frame.variables.read(*entry.variable), entry.now);
    }
    for (const auto& [number, entry] : variables_.entries()) {
      if (entry.now == entry.start)
        body_.graph->replace_uses(*entry.start, *op_.draft.local(op_.frame.variables.read(*entry.variable)));
    }
  }

  Operation& op_;
  Translation& translation_;
  Routine& routine_;
  Operands operands_;
  Scope body_ = Draft::new_scope("body");
  Variables variables_;
  Values inputs_;
  SmallVector<ElementType> types_;
  SmallVector<size_t> carried_slots_;
  SmallVector<Resource*> carried_variables_;
};

void translate_while(Operation& op) { LoopWriter(op).write(); }

constexpr Translator kTranslators[] = {
    {118, "IF", translate_if},
    {119, "WHILE", translate_while},
    {209, "STABLEHLO_CASE", translate_case},
    {206, "STABLEHLO_COMPOSITE", translate_composite},
};

}  // namespace

std::span<const Translator> control_flow_translators() { return kTranslators; }

}  // namespace tenrec::tflite
