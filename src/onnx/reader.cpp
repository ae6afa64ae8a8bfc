#include "onnx/reader.h"

#include <cstring>
#include <unordered_map>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "onnx/control_records.h"
#include "onnx/fields.h"
#include "onnx/message.h"
#include "onnx/message_writer.h"
#include "onnx/model_limits.h"
#include "onnx/other_formats.h"
#include "onnx/skeleton.h"
#include "onnx/tensor_reader.h"

namespace tenrec {
namespace {

using fields::pair::kFirst;
using fields::pair::kSecond;

void check_nesting(size_t depth) {
  if (depth > kMaxNesting) fail(ErrorCode::Limit, "subgraphs or types are nested more than {} deep", kMaxNesting);
}

void check_repeats(std::string_view message, uint32_t field, uint64_t most, const char* things) {
  // A field takes two bytes at least, so most messages need no second look.
  if (message.size() / 2 <= most) return;
  uint64_t count = 0;
  for (Message reader(message); reader.next();) {
    if (reader.field() == field) check_count(++count, most, things);
  }
}

// Grows the heap once for a graph's nodes, and not time and again as they come.
void make_room_for_nodes(std::string_view graph) {
  constexpr uint64_t kBytesPerNode = 400;
  uint64_t count = 0;
  for (Message reader(graph); reader.next();) count += reader.field() == fields::graph::kNode ? 1 : 0;
  if (count <= kMostNodes) Buffer(checked_size(count * kBytesPerNode));  // NOLINT(bugprone-unused-raii)
}

Dims read_dims(std::string_view shape) {
  check_repeats(shape, kFirst, kMaxRank, "axes in a declared shape");
  Dims dims;
  for (Message list(shape); list.next();) {
    if (list.field() != kFirst) continue;
    const std::string_view dimension = list.bytes();
    const int64_t size = find_integer(dimension, kFirst, -1);
    const std::string_view name = find_bytes(dimension, kSecond);
    dims.push_back(size >= 0 ? size : name.empty() || name == "?" ? Dim::unknown() : Dim::symbol(name));
  }
  return dims;
}

ValueType read_type(std::string_view message, size_t depth) {
  check_nesting(depth);
  using namespace fields::type;
  uint32_t kind = 0;
  for (Message choice(message); choice.next();) {
    const uint32_t field = choice.field();
    if (field == kTensor || field == kSparseTensor || field == kOptional || field == kSequence || field == kMap)
      kind = field;
  }
  ValueType type;
  const Submessage chosen(message, kind);
  if (kind == kTensor || kind == kSparseTensor) {
    if (const int64_t number = find_integer(chosen, kFirst); number != 0) type.element = element_type_numbered(number);
    if (!select_fields(chosen, field_set(kSecond)).empty()) type.dims = read_dims(Submessage(chosen, kSecond));
  } else if (kind != 0) {
    type = read_type(Submessage(chosen, kind == kMap ? kSecond : kFirst), depth + 1);
    if (kind == kOptional) {
      type.optional = true;
    } else {
      if (type.container != Container::Tensor) type = {};
      type.container = kind == kMap ? Container::Map : Container::Sequence;
    }
  }
  return type;
}

std::string read_domain(std::string_view domain) { return std::string(domain == "ai.onnx" ? "" : domain); }

std::vector<Opset> read_opsets(std::string_view message, uint32_t field) {
  check_repeats(message, field, kMostOpsets, "opsets");
  std::vector<Opset> opsets;
  for (Message parent(message); parent.next();) {
    if (parent.field() != field) continue;
    const std::string_view opset = parent.bytes();
    const std::string domain = read_domain(find_bytes(opset, kFirst));
    // As in ONNX Runtime, the last import of a domain counts.
    std::erase_if(opsets, [&](const Opset& earlier) { return earlier.domain == domain; });
    opsets.push_back({domain, find_integer(opset, kSecond)});
  }
  return opsets;
}

std::string with_overload(std::string_view name, std::string_view overload) {
  return text(overload.empty() ? "{}" : "{}:{}", name, overload);
}

bool is_missing(const Value& value) { return value.kind() == Value::Kind::Undefined && !value.uses().empty(); }

// Reads one graph or function body. A name makes a value when it is first met, so nodes may come in any order.
class GraphReader {
 public:
  GraphReader(Graph& graph, TensorReader& tensors, const std::vector<Opset>& opsets, Purpose purpose, size_t depth)
      : graph_(graph), tensors_(tensors), opsets_(opsets), purpose_(purpose), depth_(depth) {
    check_nesting(depth);
  }

  // Values that are still undefined afterwards belong to an outer graph.
  void read_graph(std::string_view message) {
    using namespace fields::graph;
    check_repeats(message, kNode, kMostNodes, "nodes");
    for (Message graph(message); graph.next();) {
      if (graph.field() == kInput) graph_.define_input(read_value_info(graph.bytes()));
    }
    std::unordered_map<std::string, size_t> namesakes;
    for (Message graph(message); graph.next();) {
      switch (graph.field()) {
        case kName: graph_.name = graph.bytes(); break;
        case kNode: read_node(graph.bytes()); break;
        case kOutput: graph_.add_output(read_value_info(graph.bytes())); break;
        case kInitializer: {
          const std::string name(find_bytes(graph.bytes(), fields::tensor::kName));
          slot_named(name);  // Values are saved in the order in which they are met.
          ++namesakes[name];
          break;
        }
        case kSparseInitializer:
        case kInput:
        case kValueInfo: break;
        default: keep(graph_.unread_fields, graph);
      }
    }
    // Only now is it known which of them are read. One that a later one replaces isn't, so it may be damaged.
    for (Message graph(message); graph.next();) {
      const bool sparse = graph.field() == kSparseInitializer;
      if (!sparse && graph.field() != kInitializer) continue;
      const std::string_view tensor = graph.bytes();
      if (sparse || --namesakes[std::string(find_bytes(tensor, fields::tensor::kName))] == 0)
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

  Value& value_named(std::string_view name) {
    require(!name.empty(), "a graph's input, output or initializer has no name");
    const std::string key(name);
    Value* known = graph_.find_value(key);
    return known != nullptr ? *known : graph_.add_value(key);
  }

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
      value.type = is_editing() ? read_declared_type(type) : read_type(type, 0);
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
    check_repeats(message, kAttribute, kMostAttributes, "attributes on a node");
    Values inputs;
    Values outputs;
    std::string_view op;
    std::string_view overload;
    std::string_view name;
    std::string_view domain;
    Attributes attributes;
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
    capture_outer_values(subgraphs, inputs);
    Node& node = graph_.add_node(with_overload(op, overload), inputs, outputs);
    graph_.name_node(node, std::string(name));
    node.domain = read_domain(domain);
    for (const Opset& opset : opsets_) {
      if (opset.domain == node.domain) node.version = opset.version;
    }
    node.attributes = attributes;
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

  // Every subgraph of a node gets the same captures.
  void capture_outer_values(const std::vector<Subgraph>& subgraphs, Values& inputs) {
    if (subgraphs.empty()) return;
    const size_t first = inputs.size();
    NameSupply captured;
    for (const Subgraph& subgraph : subgraphs) {
      for (size_t id = 0; id < subgraph.graph->value_id_limit(); ++id) {
        const Value& inner = subgraph.graph->value_with_id(id);
        if (is_missing(inner) && captured.reserve(inner.name())) {
          inputs.push_back(&value_named(inner.name()));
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
};

std::unique_ptr<OnnxFunction> read_function(std::string_view message, TensorReader& tensors, const Metadata& model,
                                            Purpose purpose) {
  using namespace fields::function;
  auto function = std::make_unique<OnnxFunction>();
  function->domain = read_domain(find_bytes(message, kDomain));
  function->name = with_overload(find_bytes(message, kName), find_bytes(message, kOverload));
  const std::vector<Opset> opsets = read_opsets(message, kOpsetImport);
  GraphReader(function->body, tensors, opsets.empty() ? model.opsets : opsets, purpose, 0)
      .read_function(message, function->defaults);
  return function;
}

std::unique_ptr<OnnxModel> read_model(const std::shared_ptr<const ByteSource>& file, Purpose purpose) {
  using namespace fields::model;
  check_count(file->size, kMostFileBytes, "bytes in the model file. Keep its weights as external data");
  const std::string skeleton = read_skeleton(*file);
  auto model = std::make_unique<OnnxModel>();
  model->file_size = file->size;
  Metadata& metadata = model->metadata;
  metadata.ir_version = find_integer(skeleton, kIrVersion);
  metadata.opsets = read_opsets(skeleton, kOpsetImport);
  const Submessage graph(skeleton, kGraph);
  require(!std::string_view(graph).empty(), "{} has no graph: it is cut short, or is not an ONNX model", file->name);
  // Opsets came with IR version 3, and follow the graph in the file.
  if (metadata.opsets.empty()) {
    require(metadata.ir_version < 3, "{} names no opset: it may be cut short", file->name);
    metadata.opsets.push_back({"", 1});
  }

  make_room_for_nodes(graph);
  TensorReader tensors(file, model->external_files);
  GraphReader(model->graph, tensors, metadata.opsets, purpose, 0).read_graph(graph);
  metadata.graph_name = model->graph.name;
  for (Message reader(skeleton); reader.next();) {
    switch (reader.field()) {
      case kProducerName: metadata.producer_name = reader.bytes(); break;
      case kProducerVersion: metadata.producer_version = reader.bytes(); break;
      case kDomain: metadata.domain = reader.bytes(); break;
      case kModelVersion: metadata.model_version = reader.integer(); break;
      case kDocString: metadata.description = reader.bytes(); break;
      case kFunctions: model->functions.push_back(read_function(reader.bytes(), tensors, metadata, purpose)); break;
      case kMetadataProps: {
        const std::string_view entry = reader.bytes();
        metadata.properties.emplace_back(find_bytes(entry, kFirst), find_bytes(entry, kSecond));
        break;
      }
      case kIrVersion:
      case kGraph:
      case kOpsetImport: break;
      default:
        if (purpose == Purpose::Editing) model->unread_fields += reader.whole();
    }
  }
  return model;
}

}  // namespace

std::unique_ptr<OnnxModel> read_onnx(const std::shared_ptr<const ByteSource>& file, Purpose purpose) {
  try {
    return read_model(file, purpose);
  } catch (const protozero::exception&) {
    refuse_other_formats(*file);
    fail(ErrorCode::InvalidModel, "{} is damaged: it is not valid protobuf", file->name);
  } catch (Error& error) {
    if (error.code == ErrorCode::InvalidGraph) error.code = ErrorCode::InvalidModel;
    if (error.code == ErrorCode::InvalidModel) refuse_other_formats(*file);
    throw;
  }
}

ValueType read_value_type(std::string_view message) {
  try {
    return read_type(message, 0);
  } catch (const protozero::exception&) {
    fail(ErrorCode::InvalidModel, "a type is not valid protobuf");
  }
}

ValueType read_declared_type(std::string_view message) {
  try {
    return read_value_type(message);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Unsupported) throw;
    return {};
  }
}

}  // namespace tenrec
