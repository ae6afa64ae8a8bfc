#include "onnx/import/graph_importer.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "graph/unknown_rank.h"
#include "onnx/import/branches.h"
#include "onnx/import/importer_table.h"
#include "onnx/model_limits.h"

namespace tenrec {
namespace {

constexpr size_t kImportsOfAnyModel = 200'000;
constexpr size_t kImportsPerNode = 32;
// What calls of functions may expand to, so that the time of a load stays in proportion to its file.
constexpr uint64_t kExpandedNodesOfAnyModel = 50'000;
constexpr uint64_t kExpandedNodesPerWritten = 100;
constexpr uint64_t kCoreNodesPerExpanded = 2;
// What costs about as much as a plain node.
constexpr size_t kOperandsPerNode = 4;
constexpr size_t kBytesPerNode = 2048;
// Each input whose rank has to be tried multiplies the branches.
constexpr size_t kMostRanksTried = 3;

std::string function_key(const std::string& domain, const std::string& name) { return text("{} {}", domain, name); }

// Some exporters leave a vendor's domain out of the opsets. Those domains have one version.
const Importer* importer_for(const Node& node) {
  return find_importer(node.domain, node.op, std::max<int64_t>(node.version, 1));
}

void check_depth(size_t depth) {
  if (depth > kMaxNesting) fail(ErrorCode::Limit, "subgraphs and functions are nested more than {} deep", kMaxNesting);
}

// Each call copies these, though not the elements of a tensor.
size_t weight_of(const Attributes& attributes) {
  size_t bytes = 0;
  for (const Attribute& attribute : attributes) {
    bytes += sizeof(int64_t) * (attribute.ints.size() + attribute.floats.size() + attribute.strings.size());
    for (const std::string& string : attribute.strings) bytes += string.size();
  }
  return bytes / kBytesPerNode;
}

size_t weight_of(const Node& node) {
  const size_t operands = std::max<size_t>(node.input_count() + node.outputs().size(), 1);
  return 1 + (operands - 1) / kOperandsPerNode + node.name().size() / kBytesPerNode + weight_of(node.attributes);
}

uint64_t written_weight(const Graph& graph) {
  uint64_t weight = 0;
  for (const Node& node : graph.nodes()) {
    weight += weight_of(node);
    for (const Subgraph& subgraph : node.subgraphs) weight += written_weight(*subgraph.graph);
  }
  return weight;
}

class UnknownOperators {
 public:
  explicit UnknownOperators(const ImportSession& session) : session_(session) {}

  void visit(const Node& node) {
    for (const Subgraph& subgraph : node.subgraphs) waiting_.push_back(subgraph.graph.get());
    if (importer_for(node) != nullptr || session_.host_of(node) != nullptr) return;
    const std::string name = node.domain.empty() ? node.op : text("{}.{}", node.domain, node.op);
    if (!seen_.reserve(name)) return;
    if (const OnnxFunction* function = session_.find_function(node)) return waiting_.push_back(&function->body);
    if (count_++ == 0) first_node_ = node.name();
    list_ += text(list_.empty() ? "{} (opset {})" : ", {} (opset {})", name, node.version);
  }

  bool finds_any() {
    while (!waiting_.empty()) {
      const Graph* graph = waiting_.back();
      waiting_.pop_back();
      for (const Node& node : graph->nodes()) visit(node);
    }
    return count_ > 0;
  }

  void refuse() {
    if (!finds_any()) return;
    Error error(ErrorCode::Unsupported, text("the model uses {} that Tenrec doesn't support: {}",
                                             count_ == 1 ? "an operator" : text("{} operators", count_), list_));
    error.node = first_node_;
    throw error;
  }

 private:
  const ImportSession& session_;
  std::vector<const Graph*> waiting_;
  NameSupply seen_;
  size_t count_ = 0;
  std::string list_;
  std::string first_node_;
};

}  // namespace

ImportSession::ImportSession(const OnnxModel& model, HostOperators* host) : model_(model), host_(host) {
  for (size_t index = 0; index < model.functions.size(); ++index) {
    function_indices_[function_key(model.functions[index]->domain, model.functions[index]->name)] = index;
  }
}

const OnnxFunction* ImportSession::find_function(const Node& node) const { return find_function(node.domain, node.op); }

const OnnxFunction* ImportSession::find_function(const std::string& domain, const std::string& name) const {
  if (function_indices_.empty()) return nullptr;
  const auto found = function_indices_.find(function_key(domain, name));
  return found == function_indices_.end() ? nullptr : model_.functions[found->second].get();
}

const OnnxFunction* ImportSession::function_called_by(const Node& node) const {
  const OnnxFunction* function = find_function(node);
  return function != nullptr && node.domain.empty() && importer_for(node) != nullptr ? nullptr : function;
}

bool ImportSession::knows(const Node& node) const {
  UnknownOperators unknown(*this);
  unknown.visit(node);
  return !unknown.finds_any();
}

void ImportSession::Size::add(const Size& other) {
  nodes += other.nodes;
  weight += other.weight;
  check_count(nodes, kMostNodes, "nodes once functions are expanded");
}

void ImportSession::check_expansion(uint64_t weight, uint64_t factor, const char* things) {
  const auto most = [&] { return factor * (kExpandedNodesOfAnyModel + kExpandedNodesPerWritten * written_weight_); };
  if (model_.functions.empty() || weight <= most()) return;
  written_weight_ = written_weight(model_.graph);
  for (const auto& function : model_.functions) written_weight_ += written_weight(function->body);
  if (weight <= most()) return;
  fail(ErrorCode::Limit,
       "there are more than {} {} once functions are expanded, from {} in the file. A large node counts as several",
       most(), things, written_weight_);
}

void ImportSession::admit(const Node& node) {
  admitted_.add(expanded_size(node, 0));
  check_expansion(admitted_.weight, 1, "nodes");
}

void ImportSession::count_emitted(size_t weight) {
  emitted_ += weight;
  check_expansion(emitted_, kCoreNodesPerExpanded, "core nodes");
}

void ImportSession::count_imports(size_t count) {
  imports_ += count;
  check_count(imports_, kImportsOfAnyModel + kImportsPerNode * admitted_.nodes,
              "cases of nested loops and unknown ranks to work out. Declare the shapes of the inputs");
}

ImportSession::Size ImportSession::expanded_size(const Node& node, size_t depth) {
  Size size{.nodes = 1, .weight = weight_of(node)};
  for (const Subgraph& subgraph : node.subgraphs) size.add(expanded_size(*subgraph.graph, depth + 1));
  const OnnxFunction* function = function_called_by(node);
  if (function == nullptr || host_of(node) != nullptr) return size;
  Size& known = function_sizes_[function_key(node.domain, node.op)];
  if (known.nodes == 0) known = expanded_size(function->body, depth + 1);
  size.add(known);
  return size;
}

ImportSession::Size ImportSession::expanded_size(const Graph& graph, size_t depth) {
  check_depth(depth);
  Size size;
  for (const Node& node : graph.nodes()) size.add(expanded_size(node, depth));
  return size;
}

GraphImporter::GraphImporter(ImportSession& session, const Folding& folding, const Graph& source, const Values& outputs,
                             Graph& target)
    : session_(session),
      folding_(folding),
      source_(source),
      outputs_(outputs),
      target_(&target),
      next_(source.nodes().first()),
      needed_(source.value_id_limit()),
      needed_nodes_(source.node_id_limit()),
      imported_(source.value_id_limit()) {
  for (const Value* output : outputs) needed_[output->id()] = true;
  for (const Node* node = source.nodes().last(); node != nullptr; node = node->link.previous) {
    bool needed = false;
    for (const Value* output : node->outputs()) needed = needed || is_needed(output);
    for (const ControlEdge& edge : node->control_successors()) needed = needed || is_needed(*edge.to);
    needed_nodes_[node->id()] = needed;
    for (const Value* input : node->inputs()) {
      if (needed && input != nullptr) needed_[input->id()] = true;
    }
  }
}

void GraphImporter::refuse_unknown_operators() const {
  UnknownOperators unknown(session_);
  for (const Node& node : source_.nodes()) {
    if (is_needed(node)) unknown.visit(node);
  }
  unknown.refuse();
}

void GraphImporter::admit_nodes() const {
  for (const Node& node : source_.nodes()) {
    if (is_needed(node)) session_.admit(node);
  }
}

Values GraphImporter::run_on(const Values& inputs) {
  require(inputs.size() == source_.inputs().size(), "a subgraph or function has {} inputs, but is given {}",
          source_.inputs().size(), inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) imported_[source_.inputs()[index]->id()] = inputs[index];
  return run();
}

bool GraphImporter::import_some(size_t count) {
  for (; next_ != nullptr && count > 0; next_ = next_->link.next, --count) {
    if (is_needed(*next_)) import_node(*next_);
  }
  return next_ != nullptr;
}

Values GraphImporter::run() {
  import_some(SIZE_MAX);
  Values outputs;
  for (const Value* output : outputs_) {
    outputs.push_back(imported(output));
    require(outputs.back() != nullptr, "output \"{}\" is an input that was left out", output->name());
  }
  return outputs;
}

Value* GraphImporter::imported(const Value* source_value) {
  if (source_value == nullptr) return nullptr;
  Value*& value = imported_[source_value->id()];
  if (value == nullptr && !source_value->initializer.is_none())
    value = &target_->add_constant(source_value->initializer);
  return value;
}

Values GraphImporter::import_alone(ImportSession& session, const Folding& folding, const Node& node,
                                   const Values& inputs, Graph& target) {
  session.restart_counts();
  session.admit(node);
  return GraphImporter(session, folding, node.graph(), target).import_with(node, inputs);
}

void GraphImporter::import_node(const Node& node) {
  Values inputs;
  for (const Value* input : node.inputs()) inputs.push_back(imported(input));
  const Node* last_before = target_->nodes().last();
  const Values outputs = import_with(node, inputs);
  for (size_t slot = 0; slot < node.outputs().size(); ++slot) {
    if (node.output(slot) != nullptr) imported_[node.output(slot)->id()] = outputs[slot];
  }
  if (node.has_control_edges()) import_control_edges(node, last_before, outputs);
}

Values GraphImporter::import_with(const Node& node, const Values& inputs) {
  try {
    session_.count_imports(1);
    const Attributes resolved =
        caller_attributes_ == nullptr ? Attributes() : resolve_references(node.attributes, *caller_attributes_);
    const Attributes& attributes = caller_attributes_ == nullptr ? node.attributes : resolved;
    session_.count_emitted(weight_of(resolved));
    if (HostOperators* host = session_.host_of(node)) return import_host_operator(node, *host, inputs, attributes);
    if (const OnnxFunction* function = session_.function_called_by(node))
      return call(*function, node, inputs, attributes);
    const Importer* importer = importer_for(node);
    if (importer == nullptr) fail(ErrorCode::Unsupported, "it is not supported in opset {}", node.version);
    require(!node.outputs().empty(), "it has no outputs");
    return import_operator(node, *importer, inputs, attributes, 0);
  } catch (Error& error) {
    Origin{node.name(), node.op}.blame(error);
    throw;
  }
}

Values GraphImporter::import_operator(const Node& node, const Importer& importer, const Values& inputs,
                                      const Attributes& attributes, size_t ranks_tried) {
  const Origin origin{node.name(), node.op};
  const size_t output_count = node.outputs().size();
  size_t slot = inputs.size();
  try {
    const size_t nodes_before = target_->node_id_limit();
    Values outputs = ImportContext(*this, &node, origin, node.op, std::max<int64_t>(node.version, 1), inputs,
                                   attributes, output_count)
                         .run(importer.import);
    if (caller_attributes_ != nullptr) session_.count_emitted(target_->node_id_limit() - nodes_before);
    return outputs;
  } catch (const UnknownRank& unknown) {
    // The value may have been computed from an input, and then the first without a rank is the one to try.
    for (size_t index = inputs.size(); index-- > 0;) {
      const Value* input = inputs[index];
      if (input != nullptr && !input->has_rank() && input->type.container == Container::Tensor) slot = index;
      if (input == unknown.value) break;
    }
    if (slot == inputs.size() || !node.subgraphs.empty() || ranks_tried == kMostRanksTried) throw;
  }

  SmallVector<size_t> needed;
  for (size_t index = 0; index < output_count; ++index) {
    if (is_needed(node.output(index))) needed.push_back(index);
  }
  Builder builder(*target_, folding_, origin);
  const Values results = branch_on_rank(builder, inputs, slot, needed.size(), [&](Graph& branch, const Values& inner) {
    target_ = &branch;
    const Values all = import_operator(node, importer, inner, attributes, ranks_tried + 1);
    // Every branch is kept, so each of its nodes counts.
    session_.count_imports(1 + branch.node_id_limit());
    Values chosen;
    for (const size_t index : needed) chosen.push_back(all[index]);
    return chosen;
  });
  // If that threw, this importer isn't used again, or an outer call sets the target before it is.
  target_ = &builder.graph;
  Values outputs(output_count);
  for (size_t index = 0; index < needed.size(); ++index) outputs[needed[index]] = results[index];
  return outputs;
}

Values GraphImporter::import_host_operator(const Node& node, HostOperators& host, const Values& inputs,
                                           const Attributes& attributes) {
  if (!node.subgraphs.empty()) fail(ErrorCode::Unsupported, "an operator of the host can't take a subgraph");
  std::vector<ValueType> types(node.outputs().size());
  const size_t function = host.bind(node, attributes, inputs, types);
  // Every core node has an output.
  const Values outputs = Builder(*target_, folding_, {node.name(), node.op})
                             .emit_all("Host", inputs, {{"function", function}}, std::max<size_t>(types.size(), 1));
  for (size_t slot = 0; slot < types.size(); ++slot) outputs[slot]->type = types[slot];
  return outputs;
}

// A node becomes any number of core nodes, even none. They all follow the barriers of its sources.
void GraphImporter::import_control_edges(const Node& node, const Node* last_before, const Values& outputs) {
  barriers_.resize(source_.node_id_limit());
  if (!node.control_successors().empty())
    barriers_[node.id()] = Builder(*target_, folding_, {node.name(), node.op}).emit("Barrier", outputs)->producer();
  for (Node* core = target_->nodes().last(); core != last_before; core = core->link.previous) {
    for (const ControlEdge& edge : node.control_predecessors())
      target_->add_control_edge(*barriers_[edge.from->id()], *core);
  }
}

Attributes resolve_references(const Attributes& attributes, const Attributes& of_call) {
  Attributes resolved;
  for (const Attribute& attribute : attributes) {
    const bool refers = attribute.kind == Attribute::Kind::Reference;
    const Attribute* actual = refers ? of_call.find(attribute.strings[0]) : &attribute;
    if (actual == nullptr) continue;
    Attribute renamed = *actual;
    renamed.name = attribute.name;
    resolved.set(renamed);
  }
  return resolved;
}

Attributes attributes_of_call(const OnnxFunction& function, const Node& call, const Attributes& given) {
  if (!call.subgraphs.empty()) fail(ErrorCode::Unsupported, "passing a graph to a function is not supported");
  require(
      call.input_count() <= function.body.inputs().size() && call.outputs().size() <= function.body.outputs().size(),
      "it has more inputs or outputs than its function");
  Attributes merged = function.defaults;
  for (const Attribute& attribute : given) merged.set(attribute);
  return merged;
}

Values GraphImporter::call(const OnnxFunction& function, const Node& node, const Values& inputs,
                           const Attributes& attributes) const {
  const Attributes merged = attributes_of_call(function, node, attributes);
  const Graph& body = function.body;
  Values padded = inputs;
  padded.resize(body.inputs().size());
  GraphImporter importer = nested(body, *target_);
  importer.caller_attributes_ = &merged;
  return importer.run_on(padded);
}

GraphImporter GraphImporter::nested(const Graph& source, Graph& target) const {
  check_depth(depth_ + 1);
  GraphImporter importer(session_, folding_, source, source.outputs(), target);
  importer.depth_ = depth_ + 1;
  importer.caller_attributes_ = caller_attributes_;
  return importer;
}

Values GraphImporter::import_nested(const Graph& source, Graph& target, const Values& inputs) const {
  // Old files list a subgraph's initializers among its inputs.
  const bool skips_initializers = inputs.size() < source.inputs().size();
  Values all = inputs;
  for (size_t index = 0; skips_initializers && index < source.inputs().size() && index <= all.size(); ++index) {
    if (!source.inputs()[index]->initializer.is_none()) all.insert(index, nullptr);
  }
  return nested(source, target).run_on(all);
}

}  // namespace tenrec
