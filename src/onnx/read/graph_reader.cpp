#include "onnx/read/graph_reader.h"

#include <cstring>

#include "onnx/control_records.h"
#include "onnx/fields.h"
#include "onnx/message_writer.h"
#include "onnx/read/reader_parts.h"
#include "onnx/read/type_reader.h"

namespace tenrec {
namespace {

bool is_missing(const Value& value) { return value.kind() == Value::Kind::Undefined && !value.uses().empty(); }

Value& value_in(Graph& graph, std::string_view name) {
  require(!name.empty(), "a graph's input, output or initializer has no name");
  const std::string key(name);
  Value* known = graph.find_value(key);
  return known != nullptr ? *known : graph.add_value(key);
}

// Reads one graph or function body. A name makes a value when it is first met, so nodes may come in any order.
class GraphReader {
 public:
  GraphReader(Graph& graph, TensorReader& tensors, const std::vector<Opset>& opsets, Purpose purpose, size_t depth)
      : graph_(graph), tensors_(tensors), opsets_(opsets), purpose_(purpose), depth_(depth) {
    check_nesting(depth);
  }

  // Values that are still undefined afterwards belong to an outer graph.
  void read_graph(std::string_view message) {
    read_inputs(message);
    Message all(message);
    read_fields(all, SIZE_MAX);
    finish_graph(message);
  }

  void read_inputs(std::string_view message) {
    using namespace fields::graph;
    check_repeats(message, kNode, kMostNodes, "nodes");
    for (Message graph(message); graph.next();) {
      if (graph.field() == kInput) graph_.define_input(read_value_info(graph.bytes()));
    }
  }

  // Returns whether there may be more.
  bool read_fields(Message& graph, size_t count) {
    using namespace fields::graph;
    for (; count > 0 && graph.next(); --count) {
      switch (graph.field()) {
        case kName: graph_.name = graph.bytes(); break;
        case kNode: read_node(graph.bytes()); break;
        case kOutput: graph_.add_output(read_value_info(graph.bytes())); break;
        case kInitializer: {
          const std::string name(find_bytes(graph.bytes(), fields::tensor::kName));
          slot_named(name);  // Values are saved in the order in which they are met.
          ++namesakes_[name];
          break;
        }
        case kSparseInitializer:
        case kInput:
        case kValueInfo: break;
        default: keep(graph_.unread_fields, graph);
      }
    }
    return count == 0;
  }

  void finish_graph(std::string_view message) {
    using namespace fields::graph;
    // Only now is it known which of them are read. One that a later one replaces isn't, so it may be damaged.
    for (Message graph(message); graph.next();) {
      const bool sparse = graph.field() == kSparseInitializer;
      if (!sparse && graph.field() != kInitializer) continue;
      const std::string_view tensor = graph.bytes();
      if (sparse || --namesakes_[std::string(find_bytes(tensor, fields::tensor::kName))] == 0)
        read_initializer(tensor, sparse);
    }
    finish(message, kValueInfo);
  }

  void read_function(std::string_view message, Attributes& defaults) {
    using namespace fields::function;
    check_repeats(message, kNode, kMostNodes, "nodes");
    check_repeats(message, kAttributeProto, kMostAttributes, "attributes on a function");
    for (Message function(message); function.next();) {
      switch (function.field()) {
        case kInput: graph_.define_input(value_named(function.bytes())); break;
        case kOutput: graph_.add_output(value_named(function.bytes())); break;
        case kNode: read_node(function.bytes()); break;
        case kAttributeProto:
          if (!read_attribute(function.bytes(), defaults, nullptr)) keep(graph_.unread_fields, function);
          break;
        case kName:
        case kDomain:
        case kValueInfo: break;
        default: keep(graph_.unread_fields, function);
      }
    }
    finish(message, kValueInfo);
  }

 private:
  bool is_editing() const { return purpose_ == Purpose::Editing; }

  void keep(std::string& unread_fields, Message& field) const {
    if (is_editing()) unread_fields += field.whole();
  }

  Value& value_named(std::string_view name) { return value_in(graph_, name); }

  Value* slot_named(std::string_view name) { return name.empty() ? nullptr : &value_named(name); }

  Value& read_value_info(std::string_view message) {
    Value& value = value_named(find_bytes(message, fields::value_info::kName));
    declare(value, message);
    return value;
  }

  // The first declaration of a value counts.
  void declare(Value& value, std::string_view value_info) const {
    using namespace fields::value_info;
    if (!find_bytes(value.unread_fields, kType).empty()) return;
    const Submessage type(value_info, kType);
    if (value.kind() != Value::Kind::Input && !value.is_constant())
      value.type = is_editing() ? read_declared_type(type) : read_value_type(type);
    if (is_editing()) value.unread_fields += select_fields(value_info, field_set(kType, kDocString, kMetadataProps));
  }

  // As in ONNX Runtime, one that is damaged does no harm while nothing reads it. Of several with one name, the last
  // counts, and a Constant node comes after them all.
  void read_initializer(std::string_view message, bool sparse) {
    const Submessage sparse_values(sparse ? message : "", fields::sparse_tensor::kValues);
    const std::string_view named = sparse ? sparse_values : message;
    const std::string_view name = find_bytes(named, fields::tensor::kName);
    Value* const known = graph_.find_value(std::string(name));
    if (constant_node_of(known) != nullptr) return;
    const bool is_read = known != nullptr && !known->uses().empty();
    const bool is_input = known != nullptr && known->kind() == Value::Kind::Input;
    Tensor data;
    try {
      require(!name.empty(), "an initializer has no name");
      using enum TensorReader::Need;
      data = sparse ? tensors_.read_sparse(message) : tensors_.read(message, is_read || is_input ? Used : Unused);
    } catch (const Error& error) {
      // One that is only of a type that Tenrec lacks would be missed from a saved file.
      const bool is_harmless =
          error.code == ErrorCode::InvalidModel || (error.code == ErrorCode::Unsupported && !is_editing());
      // A subgraph's inputs go by position.
      if (is_read || !is_harmless || (is_input && depth_ > 0)) throw;
      if (known != nullptr && known->producer() == nullptr) graph_.remove(*known);
      return;
    }
    Value& value = value_named(name);
    if (value.is_constant()) value.type = type_of(data);
    if (is_input || value.is_constant()) {
      value.initializer = data;
    } else {
      graph_.define_constant(value, data);
    }
    if (!is_editing()) return;
    MessageWriter unread;
    unread.append(select_fields(named, field_set(fields::tensor::kDocString, fields::tensor::kMetadataProps)));
    if (sparse) unread.integer(fields::graph::kSparseInitializer, 1);
    value.unread_fields += unread.encoded();
  }

  static Node* constant_node_of(const Value* value) {
    Node* producer = value == nullptr ? nullptr : value->producer();
    return producer != nullptr && producer->op == "Constant" && producer->domain.empty() ? producer : nullptr;
  }

  void read_node(std::string_view message) {
    using namespace fields::node;
    Attributes attributes;
    attributes.reserve(check_repeats(message, kAttribute, kMostAttributes, "attributes on a node"));
    Values inputs;
    Values outputs;
    std::string_view op;
    std::string_view overload;
    std::string_view name;
    std::string_view domain;
    std::vector<Subgraph> subgraphs;
    std::string unread;
    for (Message node(message); node.next();) {
      switch (node.field()) {
        case kInput: inputs.push_back(slot_named(node.bytes())); break;
        case kOutput: outputs.push_back(slot_named(node.bytes())); break;
        case kOpType: op = node.bytes(); break;
        case kOverload: overload = node.bytes(), keep(unread, node); break;
        case kName: name = node.bytes(); break;
        case kDomain: domain = node.bytes(); break;
        case kAttribute: {
          const std::string_view attribute = node.bytes();
          read_attribute(attribute, attributes, &subgraphs) ? keep_doc_string(unread, attribute) : keep(unread, node);
          break;
        }
        case kMetadataProps:
          if (!control_records_.read(graph_.node_id_limit(), node.bytes())) keep(unread, node);
          break;
        default: keep(unread, node);
      }
    }
    if (Node* earlier = op == "Constant" && outputs.size() == 1 ? constant_node_of(outputs[0]) : nullptr) {
      earlier->attributes = attributes;
      return;
    }
    const size_t own_inputs = inputs.size();
    capture_outer_values(graph_, subgraphs, inputs);
    Node& node = graph_.add_node(with_overload(op, overload), inputs, outputs);
    graph_.name_node(node, std::string(name));
    node.domain = read_domain(domain);
    for (const Opset& opset : opsets_) {
      if (opset.domain == node.domain) node.version = opset.version;
    }
    node.attributes.swap(attributes);
    node.subgraphs = std::move(subgraphs);
    node.capture_count = inputs.size() - own_inputs;
    node.unread_fields = std::move(unread);
  }

  void keep_doc_string(std::string& unread_fields, std::string_view attribute) const {
    using namespace fields::attribute;
    if (!is_editing() || find_bytes(attribute, kDocString).empty()) return;
    MessageWriter unread;
    unread.bytes(fields::node::kAttribute, select_fields(attribute, field_set(kName, kDocString)));
    unread_fields += unread.encoded();
  }

  // Bytes that are saved as they were can't follow a value that is renamed, or data that moves to another file.
  void require_self_contained(std::string_view attribute, const std::string& name) const {
    using namespace fields::attribute;
    ExternalFiles external_files;
    TensorReader tensors(std::make_shared<ByteSource>(), external_files);
    bool captures = false;
    for (Message reader(attribute); reader.next();) {
      if (reader.field() == kTensors) tensors.read(reader.bytes());
      if (reader.field() == kSparseTensors) tensors.read_sparse(reader.bytes());
      if (reader.field() != kGraphs && reader.field() != kGraph) continue;
      Graph graph;
      GraphReader(graph, tensors, opsets_, purpose_, depth_ + 1).read_graph(reader.bytes());
      for (size_t id = 0; id < graph.value_id_limit(); ++id) captures = captures || is_missing(graph.value_with_id(id));
    }
    if (captures || !external_files.empty()) {
      fail(ErrorCode::Unsupported, "attribute \"{}\" is of a type that is supported only without {}", name,
           captures ? "outer values" : "external data");
    }
  }

  // False for one that can only be kept unread. Without `subgraphs`, that goes for a graph too.
  bool read_attribute(std::string_view message, Attributes& attributes, std::vector<Subgraph>* subgraphs) {
    using namespace fields::attribute;
    using enum Attribute::Kind;
    Attribute attribute("", Int);
    uint32_t held = 0;
    uint64_t filled = 0;
    int64_t declared = 0;
    std::string floats;
    std::string_view reference;
    for (Message reader(message); reader.next();) {
      switch (reader.field()) {
        case kName: attribute.name = reader.bytes(); continue;
        case kType: declared = reader.integer(); continue;
        case kReference: reference = reader.bytes(); continue;
        // Of a single value that comes twice, protobuf keeps the last.
        case kFloat: floats.clear(); [[fallthrough]];
        case kFloats: reader.append_fixed(sizeof(float), floats); break;
        case kInt: attribute.ints.clear(); [[fallthrough]];
        case kInts: reader.append_integers(attribute.ints); break;
        case kString: attribute.strings.clear(); [[fallthrough]];
        case kStrings: attribute.strings.emplace_back(reader.bytes()); break;
        case kTensor:
        case kSparseTensor:
        case kGraph:
        case kTypeProto: break;
        default: continue;
      }
      const uint32_t field = reader.field();
      const bool is_empty_list = field == kInts ? attribute.ints.empty() : field == kFloats && floats.empty();
      if (!is_empty_list) filled |= field_set(field);
      if (!is_empty_list || filled == 0) held = field;
    }
    // Writers leave out a value that is zero or empty.
    if (declared > 0) held = declared <= std::ssize(kFieldOfType) ? kFieldOfType[declared - 1] : 0;
    if (held != 0 && reference.empty())
      require((filled & ~field_set(held)) == 0, "attribute \"{}\" has a value that is not of its type", attribute.name);
    attribute.floats.resize(floats.size() / sizeof(float));
    if (!floats.empty()) std::memcpy(attribute.floats.data(), floats.data(), floats.size());

    const bool holds_message = held == kTensor || held == kSparseTensor || held == kGraph || held == kTypeProto;
    const Submessage payload(holds_message ? message : "", held);
    switch (reference.empty() ? held : kReference) {
      case kInt: attribute.ints.resize(1); break;
      case kFloat: attribute.kind = Float, attribute.floats.resize(1); break;
      case kString: attribute.kind = String, attribute.strings.resize(1); break;
      case kInts: attribute.kind = Ints; break;
      case kFloats: attribute.kind = Floats; break;
      case kStrings: attribute.kind = Strings; break;
      case kTensor: attribute = {attribute.name, tensors_.read(payload)}; break;
      case kSparseTensor:
        attribute = {attribute.name, tensors_.read_sparse(payload)}, attribute.ints = {declared};
        break;
      case kTypeProto: attribute = {attribute.name, std::string_view(payload)}, attribute.kind = Type; break;
      case kReference:
        attribute = {attribute.name, reference}, attribute.kind = Reference, attribute.ints = {declared};
        break;
      case kGraph:
        if (subgraphs != nullptr) {
          subgraphs->push_back({attribute.name, std::make_unique<Graph>()});
          GraphReader(*subgraphs->back().graph, tensors_, opsets_, purpose_, depth_ + 1).read_graph(payload);
          return true;
        }
        if (!is_editing()) return false;
        [[fallthrough]];
      default:
        if (!is_editing() || held == 0)
          fail(ErrorCode::Unsupported, "attribute \"{}\" is of a type that is not supported", attribute.name);
        require_self_contained(message, attribute.name);
        return false;
    }
    attributes.set(attribute);
    return true;
  }

  void finish(std::string_view message, uint32_t value_info) {
    for (Message reader(message); is_editing() && reader.next();) {
      if (reader.field() != value_info) continue;
      const std::string_view info = reader.bytes();
      Value* value = graph_.find_value(std::string(find_bytes(info, fields::value_info::kName)));
      if (value != nullptr && value->kind() != Value::Kind::Undefined) declare(*value, info);
    }
    for (Node& node : graph_.nodes()) {
      if (node.name().empty()) graph_.name_node(node, graph_.names.fresh(text("{}_{}", node.op, node.id())));
    }
    control_records_.add_edges(graph_);
    sort_topologically(graph_);
    for (size_t id = 0; depth_ == 0 && id < graph_.value_id_limit(); ++id) {
      const Value& value = graph_.value_with_id(id);
      require(!is_missing(value), "value \"{}\" is used, but nothing produces it", value.name());
    }
  }

  Graph& graph_;
  TensorReader& tensors_;
  const std::vector<Opset>& opsets_;
  Purpose purpose_;
  size_t depth_;
  ControlRecordReader control_records_;
  std::unordered_map<std::string, size_t> namesakes_;  // How many initializers have each name.
};

}  // namespace

void capture_outer_values(Graph& graph, const std::vector<Subgraph>& subgraphs, Values& inputs) {
  if (subgraphs.empty()) return;
  const size_t first = inputs.size();
  NameSupply captured;
  for (const Subgraph& subgraph : subgraphs) {
    for (size_t id = 0; id < subgraph.graph->value_id_limit(); ++id) {
      const Value& inner = subgraph.graph->value_with_id(id);
      if (is_missing(inner) && captured.reserve(inner.name())) {
        inputs.push_back(&value_in(graph, inner.name()));
      }
    }
  }
  for (const Subgraph& subgraph : subgraphs) {
    for (const Value* outer : inputs.slice(first)) {
      Value* inner = subgraph.graph->find_value(outer->name());
      const bool reads_it = inner != nullptr && is_missing(*inner);
      subgraph.graph->define_input(reads_it ? *inner : subgraph.graph->add_value());
    }
  }
}

Function<bool()> graph_reading(std::string_view message, Graph& graph, TensorReader& tensors,
                               const std::vector<Opset>& opsets, Purpose purpose) {
  constexpr size_t kFieldsInStep = 64;
  auto reader = std::make_unique<GraphReader>(graph, tensors, opsets, purpose, 0);
  reader->read_inputs(message);
  return [reader = std::move(reader), message, rest = Message(message)]() mutable {
    if (reader->read_fields(rest, kFieldsInStep)) return true;
    reader->finish_graph(message);
    return false;
  };
}

void read_function_body(std::string_view message, OnnxFunction& function, TensorReader& tensors,
                        const std::vector<Opset>& opsets, Purpose purpose) {
  GraphReader(function.body, tensors, opsets, purpose, 0).read_function(message, function.defaults);
}

}  // namespace tenrec
