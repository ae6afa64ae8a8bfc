#include "editing/proofs.h"

#include <algorithm>

#include "editing/captures.h"
#include "graph/operator.h"
#include "kernels/elementwise/convert.h"

namespace tenrec {

Proofs::Proofs(const OnnxModel& model, const Graph& graph) : model_(model), session_(model) {
  for (const Value* input : graph.inputs()) {
    ValueType type = input->type;
    // Only a main graph's inputs are checked when it runs.
    const bool has_other_default = !input->initializer.is_none() && type.dims != type_of(input->initializer).dims;
    if (&graph != &model.graph || has_other_default) type.dims.reset();
    for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
      if (Dim& dim = (*type.dims)[axis]; !dim.is_number()) dim = Dim::unknown();
    }
    set(*input, {type});
  }
}

Proofs::Proofs(Proofs& outer, const Node& owner, const Graph& subgraph) : Proofs(outer.model_, subgraph) {
  for (size_t place = 0; place < owner.capture_count; ++place)
    set(stand_in(owner, subgraph, place), outer.of(*owner.input(capture_slot(owner, place))));
}

bool Proofs::is_fixed(const Value& value) const {
  return value.is_constant() || (!value.initializer.is_none() && model_.metadata.ir_version < 4);
}

const Facts& Proofs::stored(const Value* value) const {
  return value != nullptr && value->id() < facts_.size() ? facts_[value->id()] : nothing_;
}

const Tensor& Proofs::elements(const Value* value) const {
  return value != nullptr && is_fixed(*value) ? value->initializer : stored(value).folded;
}

bool Proofs::is_all(const Value* value, double number) const {
  Tensor known = elements(value);
  if (known.is_none() || known.type() == ElementType::String || known.bytes() > kLargestFollowed) return false;
  known = known.loaded();
  const Tensor wide = Tensor::uninitialized(ElementType::Float64, known.shape());
  kernels::convert(known.type(), known.data(), ElementType::Float64, wide.data(), wide.count());
  return std::all_of(wide.as<double>(), wide.as<double>() + wide.count(), [=](double each) { return each == number; });
}

void Proofs::forget_elements(const Value& value) {
  if (value.id() < facts_.size()) facts_[value.id()].folded = nothing_.folded;
}

void Proofs::set(const Value& value, const Facts& facts) {
  if (facts_.size() <= value.id()) facts_.resize(value.graph().value_id_limit());
  facts_[value.id()] = facts;
}

Proofs::Outcome Proofs::infer(const Node& node, size_t largest_constant) {
  Graph scratch;
  std::optional<std::vector<Facts>> facts;
  try {
    facts = import_into(scratch, session_, node, [this](const Value& value) { return of(value); }, largest_constant);
  } catch (const Error& error) {
    if (error.code == ErrorCode::OutOfMemory) throw;
  }
  if (!facts) return {};
  // The importers of loops go by the types that their bodies declare.
  const bool is_opaque = !node.subgraphs.empty() || session_.find_function(node) != nullptr;
  for (size_t slot = 0; slot < facts->size(); ++slot) {
    Facts& output = (*facts)[slot];
    if (is_opaque) output = {{output.type.element, std::nullopt, output.type.container, output.type.optional}};
    if (node.output(slot) != nullptr) set(*node.output(slot), output);
  }
  bool is_pure = !is_opaque;
  for (const Node& core : scratch.nodes())
    is_pure = is_pure && !core.definition->has(OpDef::kImpure) && core.subgraphs.empty();
  return {true, is_pure};
}

}  // namespace tenrec
