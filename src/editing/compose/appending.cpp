#include "editing/compose/appending.h"

#include "base/error.h"
#include "editing/compose/function_merging.h"
#include "editing/copy.h"
#include "editing/node_edits.h"
#include "editing/opsets/opset_conversion.h"
#include "editing/value_edits.h"

namespace tenrec {
namespace {

void check_connection(const Value& input, const Value& source) {
  if (input.kind() != Value::Kind::Input)
    fail(ErrorCode::InvalidGraph, "\"{}\" is not an input of the graph that is appended", input.name());
  if (input.element() != ElementType::Undefined && contradicts(source.type, input.type)) {
    fail(ErrorCode::InvalidGraph, "input \"{}\" is {}, and so can't read \"{}\", which is {}", input.name(), input.type,
         source.name(), source.type);
  }
}

// All that are free are reserved first, so that no made-up name takes one of them.
void settle_names(Transaction& edit, Scope& scope, std::vector<std::string>& names) {
  SmallVector<uint8_t> is_taken;
  for (const std::string& name : names) is_taken.push_back(!name.empty() && scope.graph.names.has(name) ? 1 : 0);
  for (const std::string& name : names) {
    if (!name.empty()) edit.reserve(scope, name);
  }
  for (size_t index = 0; index < names.size(); ++index) {
    if (is_taken[index] != 0) names[index] = edit.fresh_name(scope, names[index]);
  }
}

// Where inference can't tell even the rank. The names of the dimensions may mean other sizes here.
void keep_declared_shape(Transaction& edit, Scope& scope, const Value& output, Value& copy) {
  if (output.producer() == nullptr || !output.has_rank() || copy.has_rank()) return;
  Facts facts{copy.type};
  facts.type.dims = output.dims();
  for (Dim& dim : *facts.type.dims) dim = dim.is_number() ? dim : Dim::unknown();
  edit.set_facts(scope, copy, facts);
}

// `copies` has a place for each value of the source by its id, and holds those that are connected.
Values copy_into(Transaction& edit, Scope& scope, Scope& source, Values& copies, const std::string& prefix,
                 const FunctionMerger& functions) {
  // The source may be the very graph that grows.
  const Values inputs = source.graph.inputs();
  SmallVector<Node*> nodes;
  for (Node& node : source.graph.nodes()) nodes.push_back(&node);

  std::vector<std::string> names(copies.size() + nodes.size());
  for (size_t id = 0; id < copies.size(); ++id) {
    const Value& value = source.graph.value_with_id(id);
    if (copies[id] == nullptr && value.kind() != Value::Kind::Undefined) names[id] = prefix + value.name();
  }
  for (size_t place = 0; place < nodes.size(); ++place) names[copies.size() + place] = prefix + nodes[place]->name();
  settle_names(edit, scope, names);

  for (const Value* input : inputs) {
    if (copies[input->id()] != nullptr || !input->initializer.is_none()) continue;
    copy_details(*input, *(copies[input->id()] = &add_input(edit, scope, names[input->id()], input->type)));
  }
  for (size_t id = 0; id < copies.size(); ++id) {
    const Value& value = source.graph.value_with_id(id);
    if (copies[id] != nullptr || names[id].empty()) continue;
    const bool is_computed = value.producer() != nullptr;
    copies[id] =
        is_computed ? &edit.add_value(scope, names[id], {}) : &add_constant(edit, scope, names[id], value.initializer);
    if (is_computed || value.is_constant()) copy_details(value, *copies[id]);
  }
  SmallVector<Node*> node_copies(source.graph.node_id_limit());
  const std::string* name = names.data() + copies.size();
  for (const Node* node : nodes) {
    // A file may give several nodes one name.
    const bool is_repeat = scope.graph.find_node(*name) != nullptr;
    Node& copy = edit.add_node(scope, node->op, is_repeat ? edit.fresh_name(scope, *name) : *name,
                               copies_of(copies, node->inputs()), copies_of(copies, node->outputs()));
    ++name;
    node_copies[node->id()] = &copy;
    copy_details(*node, copy);
    functions.redirect(copy);
    const uint8_t is_unchecked = source.is_unchecked(*node);
    scope.is_unchecked(copy) = is_unchecked;
    for (const ControlEdge& edge : node->control_predecessors())
      scope.graph.add_control_edge(*node_copies[edge.from->id()], copy);
  }
  edit.settle();
  for (const Value* output : source.graph.outputs()) keep_declared_shape(edit, scope, *output, *copies[output->id()]);
  return copies_of(copies, source.graph.outputs());
}

}  // namespace

Values append(Transaction& edit, Scope& scope, const Document& other, const Values& inputs, const Values& sources,
              const std::string& prefix) {
  for (size_t index = 0; index < inputs.size(); ++index) {
    scope.home_of(*sources[index]);
    check_connection(*inputs[index], *sources[index]);
  }
  const int64_t ours = edit.document.opset({});
  const int64_t theirs = other.opset({});
  std::unique_ptr<Document> raised;
  if (ours != 0 && ours < theirs) convert_opset(edit, theirs);
  if (theirs != 0 && theirs < ours) {
    raised = std::make_unique<Document>(copy_model(*other.model));
    Transaction::run(*raised, [&](Transaction& conversion) { convert_opset(conversion, ours); });
    raised->catch_up();
    edit.set_aside();
  }
  const Document& source = raised ? *raised : other;
  const Graph& graph = source.model->graph;

  check_opsets(edit, graph);
  const FunctionMerger functions(edit, *source.model);
  Values copies(graph.value_id_limit());
  for (size_t index = 0; index < inputs.size(); ++index)
    copies[graph.find_value(inputs[index]->name())->id()] = sources[index];
  return copy_into(edit, scope, source.main(), copies, prefix, functions);
}

}  // namespace tenrec
