#include "editing/optimize/optimization.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "base/words.h"
#include "editing/copy.h"
#include "editing/optimize/portable_rules.h"
#include "editing/transaction.h"
#include "graph/node_key.h"
#include "passes/dead_code.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

// How many more bytes a rewrite may add to the file than it frees.
constexpr uint64_t kLargestGrowth = 1 << 10;

size_t count_nodes(const Graph& graph) {
  size_t count = 0;
  for (const Node& node : graph.nodes()) {
    ++count;
    for (const Subgraph& subgraph : node.subgraphs) count += count_nodes(*subgraph.graph);
  }
  return count;
}

bool has_one_use(const Value& value) { return value.uses().size() == 1; }

uint64_t bytes_in_file(const Tensor& tensor) { return uint64_t{tensor.count()} * encoded_bits(tensor.type()) / 8; }

// Takes out the nodes and values from these ids on, which nothing older reads.
void remove_from(Scope& scope, size_t node_id, size_t value_id) {
  Graph& graph = scope.graph;
  for (Node* node = graph.nodes().last(); node != nullptr; node = node->link.previous) {
    if (node->id() < node_id) continue;
    scope.forget_subgraphs(*node);
    graph.remove(*node);
  }
  for (; value_id < graph.value_id_limit(); ++value_id) graph.remove(graph.value_with_id(value_id));
}

// One sweep in the order of the nodes. It goes on to the nodes that a rewrite puts in the place of another. What it
// removes is only cut off from the rest until the transaction has succeeded.
class Optimizer {
 public:
  Optimizer(Transaction& edit, Scope& scope, Proofs& proofs, OptimizationReport& report)
      : edit_(edit),
        session_(*edit.document.model),
        scope_(scope),
        graph_(scope.graph),
        proofs_(proofs),
        report_(report),
        old_values_(graph_.value_id_limit()) {}

  void run() {
    edit_.on_failure(
        [&scope = scope_, outputs = graph_.outputs(), nodes = graph_.node_id_limit(), values = old_values_] {
          scope.graph.set_outputs(outputs);
          remove_from(scope, nodes, values);
        });
    for (const Value* output : graph_.outputs()) marks(*output) |= kOutput;
    remove_dead_code();
    for (Node& node : graph_.nodes()) {
      if (!is_gone(node)) visit(node);
    }
    remove_dead_code();
    marks_.resize(std::max(graph_.node_id_limit(), graph_.value_id_limit()));
    edit_.on_success([&scope = scope_, marks = marks_] { finish(scope, marks); });
  }

 private:
  enum Mark : uint8_t {
    kOutput = 1 << 0,
    // It is computed after the target of a control edge, which would die with its last reader.
    kOrdered = 1 << 1,
    kGoneValue = 1 << 2,
    kGoneNode = 1 << 3,  // The one with this id.
  };

  static void finish(Scope& scope, const SmallVector<uint8_t>& marks) {
    Graph& graph = scope.graph;
    for (Node& node : graph.nodes()) {
      if ((marks[node.id()] & kGoneNode) == 0) {
        drop_unused_captures(node);
        continue;
      }
      for (const Value* output : node.outputs()) {
        if (output != nullptr) scope.folded(*output).clear();
      }
      scope.forget_subgraphs(node);
      graph.remove(node);
    }
    for (size_t id = 0; id < graph.value_id_limit(); ++id) {
      if ((marks[id] & kGoneValue) != 0) graph.remove(graph.value_with_id(id));
    }
  }

  uint8_t& marks(size_t id) {
    while (marks_.size() <= id) marks_.push_back(0);
    return marks_[id];
  }
  uint8_t& marks(const Value& value) { return marks(value.id()); }
  bool is_gone(const Node& node) { return (marks(node.id()) & kGoneNode) != 0; }

  void replace_uses(Value& from, Value& to) {
    while (const Use* use = from.uses().first()) {
      if (use->node != nullptr) {
        edit_.relink(*use->node, use->slot, &to);
      } else {
        graph_.set_output(use->slot, to);
      }
    }
  }

  bool is_ordered(const Node& node, const Value* except = nullptr) {
    for (const Value* input : node.inputs()) {
      if (input != nullptr && input != except && (marks(*input) & kOrdered) != 0) return true;
    }
    return !node.control_predecessors().empty();
  }

  bool free_if_unused(Value* value) {
    if (value == nullptr || !proofs_.is_fixed(*value) || !value->uses().empty()) return false;
    // Taking an input from a subgraph would shift the others.
    if (!value->is_constant() && scope_.parent != nullptr) return false;
    if ((marks(*value) & kGoneValue) != 0) return false;
    marks(*value) |= kGoneValue;
    // Only the weights that were there at the start are needed for undoing.
    if (value->id() >= old_values_) value->initializer.clear();
    return true;
  }

  void remove(Node& node) {
    const Values inputs = node.inputs();
    for (const Value* output : node.outputs()) {
      if (output != nullptr) proofs_.forget_elements(*output);
    }
    for (size_t slot = 0; slot < inputs.size(); ++slot) edit_.relink(node, slot, nullptr);
    while (ControlEdge* edge = node.control_predecessors().last()) {
      graph_.remove(*edge);
      edit_.on_failure([&node, edge] { node.graph().add_control_edge(*edge->from, node); });
    }
    marks(node.id()) |= kGoneNode;
    for (Value* input : inputs) free_if_unused(input);
  }

  // An operator that nothing here knows may do more than compute its outputs.
  void remove_dead_code() {
    for (size_t id = 0; id < graph_.value_id_limit(); ++id) {
      if (free_if_unused(&graph_.value_with_id(id))) ++report_[kUnusedConstants];
    }
    for (Node* node = graph_.nodes().last(); node != nullptr; node = node->link.previous) {
      if (is_gone(*node) || !is_dead(*node) || !session_.knows(*node)) continue;
      remove(*node);
      ++report_[kDeadNodes];
    }
  }

  Value& add_constant(const Tensor& elements, const std::string& prefix) {
    Value& value = graph_.add_value(edit_.fresh_name(scope_, prefix));
    graph_.define_constant(value, elements);
    return value;
  }

  Node& add_node(std::string_view op, const std::string& prefix, const Values& inputs, const Values& outputs,
                 const Node& replaced) {
    Node& node = graph_.add_node(op, inputs, outputs, next_);
    graph_.name_node(node, edit_.fresh_name(scope_, prefix));
    node.version = replaced.version;
    scope_.order.number(node);
    return node;
  }

  bool can_be_output(const Value& value) { return value.producer() != nullptr && (marks(value) & kOutput) == 0; }

  // Removes the node. A value that stands for an output of the graph takes its name, as all do with `renames`.
  void replace(Node& node, std::span<Value* const> values, Count count, bool renames = false) {
    for (size_t slot = 0; slot < values.size(); ++slot) {
      Value* old = node.output(slot);
      Value* value = values[slot];
      if (old == nullptr) continue;
      const bool is_output = (marks(*old) & kOutput) != 0;
      if (is_output && !can_be_output(*value)) {
        if (value->name().empty() && value->is_constant()) graph_.rename(*value, edit_.fresh_name(scope_, old->name()));
        value = add_node("Identity", "Identity", {value}, {&graph_.add_value()}, node).output();
        set_facts(scope_, *value, facts_of(scope_, *old));
      }
      replace_uses(*old, *value);
      if (!is_output && !renames) continue;
      const std::string name = old->name();
      const uint8_t is_made_up = scope_.has_made_up_name(*old);
      edit_.set_name(scope_, *old, {});
      edit_.set_name(scope_, *value, name);
      scope_.has_made_up_name(*value) = is_made_up;
      if (!is_output) continue;
      marks(*value) |= kOutput;
      edit_.remember(*value);
      value->type = old->type;
      value->unread_fields = old->unread_fields;
    }
    remove(node);
    ++report_[count];
  }

  // Not all opsets have an Identity for what isn't a tensor.
  bool is_replaceable(const Node& node) {
    for (const Value* output : node.outputs()) {
      if (output != nullptr && (marks(*output) & kOutput) != 0 &&
          (output->type.container != Container::Tensor || output->type.optional))
        return false;
    }
    return node.domain.empty() && !node.has_control_edges() && node.output() != nullptr;
  }

  void visit(Node& node) {
    next_ = node.link.next;
    Proofs::Outcome outcome = proofs_.infer(node);
    const bool ordered = is_ordered(node);
    if (outcome.is_imported && is_replaceable(node)) {
      // Other runtimes find quantised operators by the pair around each.
      outcome.is_pure = outcome.is_pure && !has_word("QuantizeLinear DequantizeLinear", node.op);
      if (!ordered && (inline_branch(node) || (outcome.is_pure && fold(node)))) return;
      if (outcome.is_pure && (simplify(node) || merge_with_twin(node))) return;
    }
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      if (ordered) marks(*output) |= kOrdered;
      // What stays computed is no constant to its readers.
      proofs_.forget_elements(*output);
    }
    for (const Subgraph& subgraph : node.subgraphs) {
      Proofs inner(proofs_, node, *subgraph.graph);
      Optimizer optimizer(edit_, edit_.document.scope_of(scope_, node, *subgraph.graph), inner, report_);
      for (const Value* input : subgraph.graph->inputs()) optimizer.marks(*input) = ordered ? kOrdered : 0;
      optimizer.run();
    }
    for (size_t place = 0; place < node.capture_count; ++place) {
      if (!is_capture_read(node, place)) edit_.relink(node, node.input_count() - node.capture_count + place, nullptr);
    }
  }

  bool fold(Node& node) {
    const bool is_constant = node.is("Constant");
    // That would only trade one node for another, or write out all the zeros.
    if ((is_constant || node.is("Identity")) &&
        ((marks(*node.output()) & kOutput) != 0 || node.attributes.has("sparse_value")))
      return false;
    bool are_constant = true;
    bool has_large = false;
    uint64_t allowed = kLargestGrowth;
    for (const Value* input : node.inputs()) {
      if (input == nullptr) continue;
      const Tensor& elements = proofs_.elements(input);
      are_constant = are_constant && !elements.is_none();
      has_large = has_large || elements.bytes() > kLargestFollowed;
      if (proofs_.is_fixed(*input) && has_one_use(*input)) allowed += bytes_in_file(elements);
    }
    if (are_constant && has_large) proofs_.infer(node, SIZE_MAX);
    uint64_t made = 0;
    for (const Value* output : node.outputs()) {
      if (output == nullptr || is_constant) continue;
      if (!is_portable(proofs_.elements(output))) return false;
      made += bytes_in_file(proofs_.elements(output));
    }
    if (made > allowed) return false;
    Values constants = node.outputs();
    for (Value*& value : constants) {
      if (value != nullptr) value = &graph_.add_constant(proofs_.elements(value));
    }
    replace(node, constants, is_constant ? kConstantNodes : are_constant ? kFoldedConstants : kFoldedShapes, true);
    return true;
  }

  bool simplify(Node& node) {
    if (node.input(0) == nullptr) return false;
    if (Node* inner = node.input(0)->producer(); inner != nullptr && !is_ordered(*inner, inner->input(0))) {
      if (has_word("Transpose Reshape", node.op)) edit_.remember(node);
      const bool transposed = merge_transposes(node);
      if (transposed || merge_reshapes(proofs_, node)) {
        ++report_[transposed ? kMergedTransposes : kMergedReshapes];
        if (is_dead(*inner)) remove(*inner);
      }
    }
    for (const Value* other : node.outputs().slice(1)) {
      if (other != nullptr && !other->uses().empty()) return false;
    }
    Value* same = unchanged_input(proofs_, node);
    if (same == nullptr)
      return node.outputs().size() == 1 && (fold_into_weights(node, 0) || fold_into_weights(node, 1));
    if (is_ordered(node, same) ||
        (node.is("Identity") && (marks(*node.output()) & kOutput) != 0 && !can_be_output(*same)))
      return false;
    replace(node, {&same, 1}, kNoOps);
    return true;
  }

  bool fold_into_weights(Node& node, size_t slot) {
    if (!has_word(slot == 0 ? "Add Mul BatchNormalization" : "Add Mul", node.op)) return false;
    Node* product = node.input(slot)->producer();
    if (product == nullptr || !has_word("Conv Gemm", product->op) || !is_replaceable(*product) ||
        product->outputs().size() != 1 || !has_one_use(*node.input(slot)) || !proofs_.infer(*product).is_imported)
      return false;
    const Value& weights = *product->input(1);
    const bool makes_copy = !node.is("Add") && !(proofs_.is_fixed(weights) && has_one_use(weights));
    if (makes_copy && proofs_.elements(&weights).bytes() > kLargestGrowth) return false;
    const std::optional<Absorption> absorption = absorb(proofs_, *product, node);
    if (!absorption) return false;
    edit_.remember(*product);
    for (const size_t place : {1, 2}) {
      const Tensor& elements = place == 1 ? absorption->weights : absorption->bias;
      if (elements.is_none()) continue;
      Value* old = product->input(place);
      product->set_input(place, &add_constant(elements, product->name() + (place == 1 ? "_weights" : "_bias")));
      free_if_unused(old);
    }
    replace(node, product->outputs(), kFoldedIntoWeights, true);
    return true;
  }

  bool merge_with_twin(Node& node) {
    const auto key_of = [](const Node& of) {
      NodeKey key(of, [](NodeKey& parts, const Value& input) { parts.add_address(&input); });
      for (const Value* output : of.outputs()) {
        if (output == nullptr) return std::string();
      }
      return key.bytes;
    };
    const std::string key = key_of(node);
    if (key.empty()) return false;
    size_t& first_id = first_ids_.try_emplace(key, node.id()).first->second;
    const Node& first = graph_.node_with_id(first_id);
    // The first may have taken in a neighbour since.
    if (&first == &node || is_gone(first) || key_of(first) != key) {
      first_id = node.id();
      return false;
    }
    if (node.is("Identity")) return false;
    replace(node, first.outputs(), kCommonSubexpressions);
    return true;
  }

  bool inline_branch(Node& node) {
    if (!node.is("If") || proofs_.elements(node.input(0)).count() != 1) return false;
    const char* name = is_all(proofs_, node.input(0), 0) ? "else_branch" : "then_branch";
    for (const Subgraph& branch : node.subgraphs) {
      if (branch.name != name || branch.graph->outputs().size() != node.outputs().size()) continue;
      replace(node, copy_branch(*branch.graph, node), kInlinedBranches);
      return true;
    }
    return false;
  }

  // Returns the copies of its outputs.
  Values copy_branch(const Graph& branch, Node& owner) {
    Values copies(branch.value_id_limit());
    const Values captures = captures_of(owner);
    for (size_t place = 0; place < captures.size(); ++place)
      copies[stand_in(owner, branch, place).id()] = captures[place];
    const auto copied = [&](Values values) {
      for (Value*& value : values) {
        if (value == nullptr) continue;
        Value*& copy = copies[value->id()];
        if (copy == nullptr) {
          copy = value->initializer.is_none() ? &graph_.add_value(edit_.fresh_name(scope_, value->name()))
                                              : &add_constant(value->initializer, value->name());
          copy_details(*value, *copy);
        }
        value = copy;
      }
      return values;
    };
    SmallVector<Node*> nodes(branch.node_id_limit());
    for (const Node& node : branch.nodes()) {
      Node& copy =
          *(nodes[node.id()] = &add_node(node.op, node.name(), copied(node.inputs()), copied(node.outputs()), owner));
      copy_details(node, copy);
      for (const ControlEdge& edge : node.control_predecessors())
        graph_.add_control_edge(*nodes[edge.from->id()], copy);
      edit_.document.infer(scope_, copy, true);
    }
    return copied(branch.outputs());
  }

  Transaction& edit_;
  ImportSession session_;
  Scope& scope_;
  Graph& graph_;
  Proofs& proofs_;
  OptimizationReport& report_;
  const size_t old_values_;     // How many there were at the start.
  Node* next_ = nullptr;        // New nodes go in front of it, and so are visited next.
  SmallVector<uint8_t> marks_;  // By id.
  std::unordered_map<std::string, size_t> first_ids_;
};

}  // namespace

OptimizationReport optimize(Document& document) {
  OptimizationReport report{};
  const Graph& graph = document.model->graph;
  report[kNodesBefore] = count_nodes(graph);
  Transaction::run(document, [&](Transaction& edit) {
    Proofs proofs(*document.model, graph);
    Optimizer(edit, document.main(), proofs, report).run();
  });
  report[kNodesAfter] = count_nodes(graph);
  return report;
}

}  // namespace tenrec
