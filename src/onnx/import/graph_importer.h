#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "builder/folding.h"
#include "onnx/import/host_operators.h"
#include "onnx/onnx_model.h"

namespace tenrec {

struct Importer;

// What the graphs of one import share.
class ImportSession {
 public:
  explicit ImportSession(const OnnxModel& model, HostOperators* host = nullptr);

  // Null unless the host computes the node.
  HostOperators* host_of(const Node& node) const { return host_ != nullptr && host_->computes(node) ? host_ : nullptr; }
  const OnnxFunction* find_function(const std::string& domain, const std::string& name) const;
  const OnnxFunction* find_function(const Node& node) const;
  // Null also where an operator of ONNX's own goes before the function.
  const OnnxFunction* function_called_by(const Node& node) const;
  // Whether there is an importer or a function for the node, and for all in its subgraphs and that function.
  bool knows(const Node& node) const;
  // Functions that call functions can expand without bound, and a node is imported again for each rank that its input
  // may have, and for each widening of the loops around it. So these throw past a limit: `admit` before anything is
  // imported, for a node and all that it expands to, and `count_imports` for each attempt.
  void admit(const Node& node);
  void count_imports(size_t count);
  // Throws past a limit too. It is for what only importing shows of a function's node: its core nodes and attributes.
  void count_emitted(size_t weight);
  size_t nodes_to_import() const { return admitted_.nodes - std::min(imports_, admitted_.nodes); }
  void restart_counts() {
    admitted_ = {};
    imports_ = emitted_ = 0;
  }

 private:
  // A node weighs 1, or more if it is large.
  struct Size {
    void add(const Size& other);

    size_t nodes = 0;
    uint64_t weight = 0;
  };

  Size expanded_size(const Node& node, size_t depth);
  Size expanded_size(const Graph& graph, size_t depth);
  void check_expansion(uint64_t weight, uint64_t factor, const char* things);

  const OnnxModel& model_;
  HostOperators* host_;
  std::unordered_map<std::string, size_t> function_indices_;
  std::unordered_map<std::string, Size> function_sizes_;
  uint64_t written_weight_ = 0;  // Of the model's nodes, when they were last weighed.
  Size admitted_;
  size_t emitted_ = 0;
  size_t imports_ = 0;
};

// The attributes that a function's body sees. Throws if the node doesn't fit the function.
Attributes attributes_of_call(const OnnxFunction& function, const Node& call, const Attributes& given);
// A reference to an attribute that the caller doesn't have leaves the attribute out.
Attributes resolve_references(const Attributes& attributes, const Attributes& of_call);

// Imports the nodes of one graph, subgraph or function body that its outputs need.
class GraphImporter {
 public:
  // `outputs` may be any values of `source`.
  GraphImporter(ImportSession& session, const Folding& folding, const Graph& source, const Values& outputs,
                Graph& target);

  // Imports one node of any graph, for the given inputs, and returns its outputs.
  static Values import_alone(ImportSession& session, const Folding& folding, const Node& node, const Values& inputs,
                             Graph& target);

  // Throws one `unsupported` error that lists every operator without an importer, in subgraphs and functions too.
  void refuse_unknown_operators() const;
  // Throws `limit` if the nodes expand to too many.
  void admit_nodes() const;

  // Makes a value of the target stand for one of the source's inputs or initializers.
  void substitute(const Value& source_value, Value& value) { imported_[source_value.id()] = &value; }
  // Imports the next few nodes. False if no more are left.
  bool import_some(size_t count);
  // Imports all that are left, and returns the outputs.
  Values run();

  const Folding& folding() const { return folding_; }
  Graph& target() const { return *target_; }
  bool is_needed(const Value* source_value) const {
    return source_value != nullptr && (needed_.empty() || needed_[source_value->id()]);
  }
  // Imports a subgraph of one of the source's nodes.
  Values import_nested(const Graph& source, Graph& target, const Values& inputs) const;

 private:
  GraphImporter(ImportSession& session, const Folding& folding, const Graph& source, Graph& target)
      : session_(session), folding_(folding), source_(source), target_(&target) {}

  bool is_needed(const Node& node) const { return needed_nodes_[node.id()]; }
  // Takes a value for each input of the source, or null where it has an initializer or is absent.
  Values run_on(const Values& inputs);
  Value* imported(const Value* source_value);
  void import_node(const Node& node);
  Values import_with(const Node& node, const Values& inputs);
  Values import_operator(const Node& node, const Importer& importer, const Values& inputs, const Attributes& attributes,
                         size_t ranks_tried);
  Values import_host_operator(const Node& node, HostOperators& host, const Values& inputs,
                              const Attributes& attributes);
  void import_control_edges(const Node& node, const Node* last_before, const Values& outputs);
  Values call(const OnnxFunction& function, const Node& node, const Values& inputs, const Attributes& attributes) const;
  GraphImporter nested(const Graph& source, Graph& target) const;

  ImportSession& session_;
  Folding folding_;
  const Graph& source_;
  Values outputs_;
  Graph* target_;
  const Node* next_ = nullptr;
  size_t depth_ = 0;
  const Attributes* caller_attributes_ = nullptr;  // Inside a function.
  std::vector<bool> needed_;                       // Empty for a node alone.
  std::vector<bool> needed_nodes_;
  std::vector<Value*> imported_;
  SmallVector<Node*> barriers_;  // By the id of a node that has control edges.
};

}  // namespace tenrec
