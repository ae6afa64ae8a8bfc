#include "editing/compose/function_merging.h"

#include "base/error.h"
#include "editing/copy.h"
#include "editing/node_edits.h"
#include "graph/printer.h"

namespace tenrec {
namespace {

bool are_alike(const Tensor& a, const Tensor& b) {
  return a.storage_id() == b.storage_id() || (!a.is_none() && !b.is_none() && identical(a.loaded(), b.loaded()));
}

bool are_alike(const Attributes& a, const Attributes& b) {
  for (const Attribute& one : a) {
    const Attribute* other = b.find(one.name);
    if (other == nullptr || one.kind != other->kind || one.ints != other->ints || one.floats != other->floats ||
        one.strings != other->strings || !are_alike(one.tensor, other->tensor))
      return false;
  }
  return a.end() - a.begin() == b.end() - b.begin();
}

// For graphs that print alike, which leaves their versions and the exact numbers open.
bool have_same_details(const Graph& a, const Graph& b) {
  for (size_t id = 0; id < a.value_id_limit(); ++id) {
    const Value& value = a.value_with_id(id);
    if (value.is_constant() && !are_alike(value.initializer, b.find_value(value.name())->initializer)) return false;
  }
  const Node* other = b.nodes().first();
  for (const Node& node : a.nodes()) {
    if (node.version != other->version || !are_alike(node.attributes, other->attributes)) return false;
    for (size_t index = 0; index < node.subgraphs.size(); ++index) {
      if (!have_same_details(*node.subgraphs[index].graph, *other->subgraphs[index].graph)) return false;
    }
    other = other->link.next;
  }
  return true;
}

bool are_alike(const OnnxFunction& a, const OnnxFunction& b) {
  if (&a == &b) return true;
  return are_alike(a.defaults, b.defaults) && to_string(a.body) == to_string(b.body) &&
         have_same_details(a.body, b.body);
}

}  // namespace

FunctionMerger::FunctionMerger(Transaction& edit, const OnnxModel& other)
    : ours_(*edit.document.model), theirs_(other) {
  bool all_alike = true;
  for (const auto& function : other.functions) {
    const OnnxFunction* namesake = ours_.find_function(function->domain, function->name);
    all_alike = all_alike && (namesake == nullptr || are_alike(*namesake, *function));
  }
  for (size_t number = 1; !all_alike && suffix_.empty(); ++number) {
    suffix_ = text("_{}", number);
    for (const auto& function : other.functions) {
      const std::string name = function->name + text("_{}", number);
      if (ours_.find_function(function->domain, name) != nullptr ||
          theirs_.find_function(function->domain, name) != nullptr)
        suffix_.clear();
    }
  }

  auto& functions = edit.document.model->functions;
  for (const auto& function : other.functions) {
    const bool has_namesake = ours_.find_function(function->domain, function->name) != nullptr;
    if (has_namesake && all_alike) continue;
    std::unique_ptr<OnnxFunction> made = copy_function(*function);
    edit.set_aside();
    OnnxFunction& copy = *functions.emplace_back(std::move(made));
    edit.on_failure([&functions] { functions.pop_back(); });
    if (has_namesake) copy.name += suffix_;
    for (Node& node : copy.body.nodes()) {
      import_domain(edit, node.domain, node.version);
      redirect(node);
    }
  }
}

void FunctionMerger::redirect(Node& copy) const {
  if (ours_.find_function(copy) != nullptr) {
    if (theirs_.find_function(copy) == nullptr) {
      fail(ErrorCode::InvalidGraph, "operator \"{}\" of node \"{}\" has the name of one of the graph's functions",
           copy.op, copy.name());
    }
    copy.op += suffix_;
  }
  for (const Subgraph& subgraph : copy.subgraphs) {
    for (Node& node : subgraph.graph->nodes()) redirect(node);
  }
}

}  // namespace tenrec
