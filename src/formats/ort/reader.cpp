#include "formats/ort/reader.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "formats/ort/blocked_layout.h"
#include "formats/ort/channels_last.h"
#include "formats/ort/schema.h"
#include "formats/ort/values.h"
#include "onnx/fields.h"
#include "onnx/import/importer_table.h"
#include "onnx/message_writer.h"
#include "onnx/read/graph_reader.h"
#include "onnx/read/reader_parts.h"
#include "onnx/read/type_reader.h"

namespace tenrec {
namespace ort {
namespace {

constexpr int64_t kInitializersThatAreNotInputs = 4;  // The IR version that brought them.
// About what the graph's objects take, beyond what reading them from the file costs.
constexpr uint64_t kCostOfValue = 128;

using Opsets = std::map<std::string, int64_t>;

// What the graphs of one file share.
struct Reading {
  FlatFile& file;
  int64_t ir_version;
  Opsets opsets{};
  std::vector<Graph*> graphs{};
  uint64_t node_count = 0;
};

struct Default {
  std::string_view op;
  std::string_view name;
  int64_t value;
};

// The writer spells out every default of its own release. These came later than their operators, and change nothing.
constexpr Default kNewerDefaults[] = {
    {"CausalConvWithState", "input_channel_offset", 0},
    {"CausalConvWithState", "input_channels", 0},
    {"CausalConvWithState", "state_channels_last", -1},
    {"CausalConvWithState", "state_length", 0},
    {"CausalConvWithState", "state_update_capacity", 0},
    {"MoE", "swiglu_limit_after_activation", 0},
    {"NGramHashMapping", "reset_on_eos", 0},
    {"QMoE", "swiglu_limit_after_activation", 0},
};

void remove_newer_defaults(Node& node) {
  for (const auto& [op, name, value] : kNewerDefaults) {
    if (node.domain == kMicrosoftDomain && node.is(op) && node.attributes.integer(name, value) == value)
      node.attributes.remove(name);
  }
}

// A name makes a value when it is first met, since nodes are stored by their index and not in order.
class GraphReader {
 public:
  GraphReader(Reading& reading, Graph& graph, size_t depth) : reading_(reading), graph_(graph), depth_(depth) {
    check_nesting(depth);
    reading.graphs.push_back(&graph);
  }

  // Values that are still undefined afterwards belong to an outer graph.
  void read(FlatTable table) {
    require(static_cast<bool>(table), "{} has no graph", reading_.file.source().name);
    read_inputs_and_initializers(table);
    for (const FlatTable node : table.list(graph::kNodes)) read_node(node);
    for (Value* output : values_named(table.list(graph::kOutputs))) {
      require(output != nullptr, "an output of the graph has no name");
      graph_.add_output(*output);
    }
    for (const FlatTable info : table.list(graph::kValues)) declare(info);
    sort_topologically(graph_);
    for (size_t id = 0; depth_ == 0 && id < graph_.value_id_limit(); ++id) {
      const Value& value = graph_.value_with_id(id);
      require(value.kind() != Value::Kind::Undefined, "value \"{}\" is used, but nothing produces it", value.name());
    }
  }

 private:
  Value& value_named(std::string_view name) {
    require(!name.empty(), "a graph's input or initializer has no name");
    const std::string key(name);
    if (Value* known = graph_.find_value(key)) return *known;
    reading_.file.spend(kCostOfValue);
    return graph_.add_value(key);
  }

  Values values_named(FlatList names) {
    Values values;
    for (int64_t index = 0; index < std::ssize(names); ++index) {
      const std::string_view name = names.string(index);
      values.push_back(name.empty() ? nullptr : &value_named(name));
    }
    return values;
  }

  void read_inputs_and_initializers(FlatTable table) {
    std::map<std::string_view, Tensor> initializers;
    for (const FlatTable dense : table.list(graph::kInitializers))
      initializers[dense.string(tensor::kName)] = read_tensor(reading_.file, dense);
    for (const FlatTable sparse : table.list(graph::kSparseInitializers)) {
      const std::string_view name = sparse.table(sparse_tensor::kValues).string(tensor::kName);
      initializers[name] = read_sparse_tensor(reading_.file, sparse);
    }
    for (Value* input : values_named(table.list(graph::kInputs))) {
      require(input != nullptr, "an input of the graph has no name");
      // Old models had to list their weights as inputs, and the optimiser has treated those as constants.
      if (reading_.ir_version >= kInitializersThatAreNotInputs || !initializers.contains(input->name()))
        graph_.define_input(*input);
    }
    for (const auto& [name, data] : initializers) {
      Value& value = value_named(name);
      if (value.kind() == Value::Kind::Input) {
        value.initializer = data;
      } else {
        graph_.define_constant(value, data);
      }
    }
  }

  void declare(FlatTable info) {
    Value* value = graph_.find_value(std::string(info.string(value_info::kName)));
    if (value == nullptr || value->is_constant() || value->kind() == Value::Kind::Undefined) return;
    const std::string type = encoded_type(info.table(value_info::kType));
    value->type = read_declared_type(type);
    const auto is_output = [](const Use& use) { return use.node == nullptr; };
    if (value->kind() != Value::Kind::Input && std::none_of(value->uses().begin(), value->uses().end(), is_output))
      return;
    MessageWriter declaration;
    declaration.bytes_unless_empty(fields::value_info::kType, type);
    value->unread_fields = declaration.encoded();
  }

  void read_node(FlatTable table) {
    check_count(++reading_.node_count, kMostNodes, "nodes");
    Values inputs = values_named(table.list(node::kInputs));
    const Values outputs = values_named(table.list(node::kOutputs));
    const FlatList stored = table.list(node::kAttributes);
    check_count(stored.size(), kMostAttributes, "attributes on a node");
    Attributes attributes;
    std::vector<Subgraph> subgraphs;
    for (const FlatTable attribute : stored) read_attribute(attribute, attributes, subgraphs);

    // Each subgraph gets the captures of all.
    for (const Subgraph& subgraph : subgraphs)
      reading_.file.spend(uint64_t{subgraphs.size()} * subgraph.graph->value_id_limit() * kCostOfValue);
    const size_t own_inputs = inputs.size();
    capture_outer_values(graph_, subgraphs, inputs);
    Node& added = graph_.add_node(table.string(node::kOpType), inputs, outputs);
    graph_.name_node(added, std::string(table.string(node::kName)));
    added.domain = domain_of(table);
    added.version = reading_.opsets.try_emplace(added.domain, table.scalar<int32_t>(node::kSinceVersion)).first->second;
    added.attributes = attributes;
    remove_newer_defaults(added);
    added.subgraphs = std::move(subgraphs);
    added.capture_count = inputs.size() - own_inputs;
  }

  // Only its provider knows what a compiled node does, whatever its name. In this domain it is an unknown operator.
  static std::string domain_of(FlatTable table) {
    if (table.scalar<int32_t>(node::kIsCompiled) == 0) return read_domain(table.string(node::kDomain));
    const std::string_view provider = table.string(node::kProvider);
    return text("compiled-for-{}", provider.empty() ? "another-provider" : provider);
  }

  void read_attribute(FlatTable table, Attributes& attributes, std::vector<Subgraph>& subgraphs) {
    using namespace attribute;
    const std::string_view name = table.string(kName);
    const auto type = table.scalar<int32_t>(kType);
    require(type > 0 && type <= std::ssize(fields::attribute::kFieldOfType), "attribute \"{}\" has no type", name);
    switch (static_cast<Type>(type)) {
      case Type::Float: return attributes.set({name, table.scalar<float>(kFloat)});
      case Type::Int: return attributes.set({name, table.scalar<int64_t>(kInt)});
      case Type::String: return attributes.set({name, table.string(kString)});
      case Type::Tensor: return attributes.set({name, read_tensor(reading_.file, table.table(kTensor))});
      case Type::Floats: return attributes.set({name, std::span<const float>(table.numbers<float>(kFloats))});
      case Type::Ints: return attributes.set({name, table.ints<int64_t>(kInts)});
      case Type::Strings: {
        const FlatList list = table.list(kStrings);
        Attribute strings(name, Attribute::Kind::Strings);
        for (int64_t index = 0; index < std::ssize(list); ++index) strings.strings.emplace_back(list.string(index));
        return attributes.set(strings);
      }
      case Type::Graph:
        subgraphs.push_back({std::string(name), std::make_unique<Graph>()});
        return GraphReader(reading_, *subgraphs.back().graph, depth_ + 1).read(table.table(kGraph));
    }
    fail(ErrorCode::Unsupported, "attribute \"{}\" is of a type that is not supported", name);
  }

  Reading& reading_;
  Graph& graph_;
  size_t depth_;
};

Metadata read_metadata(FlatTable table) {
  using namespace model;
  Metadata metadata{.ir_version = table.scalar<int64_t>(kIrVersion),
                    .model_version = table.scalar<int64_t>(kModelVersion),
                    .producer_name = std::string(table.string(kProducerName)),
                    .producer_version = std::string(table.string(kProducerVersion)),
                    .domain = std::string(table.string(kDomain)),
                    .description = std::string(table.string(kDocString))};
  // ONNX Runtime stores this where the original had none.
  if (metadata.model_version == INT64_MAX) metadata.model_version = 0;
  for (const FlatTable entry : table.list(kProperties))
    metadata.properties.emplace_back(entry.string(kFirst), entry.string(kSecond));
  return metadata;
}

// A file imports every domain that its writer knew, some at versions that an older reader would refuse.
std::vector<Opset> opsets_in_use(Reading& reading) {
  std::unordered_set<std::string> used;
  for (const Graph* graph : reading.graphs) {
    for (const Node& node : graph->nodes()) used.insert(node.domain);
  }
  if (used.empty()) used.insert("");
  reading.opsets.try_emplace(std::string(kMicrosoftDomain), 1);
  std::vector<Opset> opsets;
  for (const auto& [domain, version] : reading.opsets) {
    if (used.contains(domain)) opsets.push_back({domain, version});
  }
  check_count(opsets.size(), kMostOpsets, "opsets");
  return opsets;
}

// The optimiser's shapes served the rewrites above. Whoever reads the model infers these anew.
void forget_inferable_types(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    for (Value* output : node.outputs()) {
      if (node.domain == kMicrosoftDomain && output != nullptr && output->unread_fields.empty()) output->type = {};
    }
  }
}

}  // namespace
}  // namespace ort

std::unique_ptr<OnnxModel> read_ort(FlatFile& file) {
  using namespace ort;
  const FlatTable root = file.root();
  const std::string_view version = root.string(session::kVersion);
  const FlatTable table = root.table(session::kModel);
  require(table && !version.empty(), "{} is damaged: it has no version, or no model", file.source().name);

  auto read = std::make_unique<OnnxModel>();
  read->metadata = read_metadata(table);
  Reading reading{file, read->metadata.ir_version};
  for (const FlatTable opset : table.list(model::kOpsets))
    reading.opsets[read_domain(opset.string(kFirst))] = opset.scalar<int64_t>(kSecond);
  require(reading.opsets.contains(""), "{} is damaged: it names no opset of ONNX", file.source().name);
  GraphReader(reading, read->graph, 0).read(table.table(model::kGraph));

  undo_blocked_layout(reading.graphs, reading.opsets[""]);
  for (Graph* graph : reading.graphs) {
    undo_channels_last(*graph);
    forget_inferable_types(*graph);
  }
  read->metadata.opsets = opsets_in_use(reading);
  return read;
}

}  // namespace tenrec
