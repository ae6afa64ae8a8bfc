#include "onnx/write/writer.h"

#include <algorithm>
#include <utility>

#include "onnx/control_records.h"
#include "onnx/fields.h"
#include "onnx/import/graph_importer.h"
#include "onnx/message.h"
#include "onnx/write/ir_version.h"
#include "onnx/write/type_writer.h"

namespace tenrec {
namespace {

using fields::pair::kFirst;
using fields::pair::kSecond;

// The IR versions that brought these.
constexpr int64_t kInitializersThatAreNotInputs = 4;
constexpr int64_t kLocalFunctions = 8;
constexpr int64_t kOverloads = 10;

// Whether a reader can work out the types of the node's outputs.
using IsInferable = bool (*)(const ImportSession& operators, const Node& node);

// What all graphs of one model share while it is written.
struct Writing {
  void need_ir_version(int64_t version) { ir_version = std::max(ir_version, version); }

  TensorWriter& tensors;
  ImportSession operators;
  IsInferable is_inferable;
  bool trusts_declarations;
  int64_t ir_version;
  const std::vector<std::string>* wanted;
  NameSupply made_up_names{};
  // Of the function that is being written, as its nodes have them.
  std::vector<Opset> opsets{};
};

void add_opset(std::vector<Opset>& opsets, std::string_view domain, int64_t version) {
  for (const Opset& opset : opsets) {
    if (opset.domain == domain) return;
  }
  if (version != 0) opsets.push_back({std::string(domain), version});
}

void write_opsets(MessageWriter& parent, uint32_t field, const std::vector<Opset>& opsets) {
  for (const Opset& opset : opsets) {
    MessageWriter message;
    message.bytes(kFirst, opset.domain);
    message.integer(kSecond, opset.version);
    parent.message(field, message);
  }
}

std::string_view without_overload(std::string_view name, std::string_view overload) {
  return name.substr(0, name.size() - (overload.empty() ? 0 : overload.size() + 1));
}

MessageWriter write_attribute(const Attribute& attribute, TensorWriter& tensors) {
  using namespace fields::attribute;
  using enum Attribute::Kind;
  constexpr uint8_t kFieldOfKind[] = {kInt, kFloat, kString, kInts, kFloats, kStrings, kTensor, kTypeProto, kReference};
  uint8_t field = kFieldOfKind[std::to_underlying(attribute.kind)];
  if (field == kTensor && (attribute.name == "sparse_value" || !attribute.ints.empty())) field = kSparseTensor;

  MessageWriter message;
  message.bytes(kName, attribute.name);
  if (field == kInt || field == kInts) {
    for (const int64_t number : attribute.ints) message.integer(field, number);
  }
  for (const float number : attribute.floats) message.real(field, number);
  for (const std::string& string : attribute.strings) message.bytes(field, string);
  if (field == kTensor) message.message(field, tensors.write(attribute.tensor, {}, true));
  if (field == kSparseTensor) message.message(field, TensorWriter::write_sparse(attribute.tensor, {}));
  message.integer(kType, field == kReference ? attribute.ints[0] : type_held_in(field));
  return message;
}

// Writes one graph or function body.
class GraphWriter {
 public:
  // A subgraph has the writer of the graph around it, and its node there.
  GraphWriter(Writing& writing, const Graph& graph, const GraphWriter* outer = nullptr, const Node* owner = nullptr)
      : writing_(writing),
        graph_(graph),
        outer_(outer),
        own_inputs_(graph.inputs()),
        names_(graph.value_id_limit()),
        roles_(graph.value_id_limit(), Role::Inner) {
    for (size_t slot = 1; owner != nullptr && slot <= owner->capture_count; ++slot) {
      names_[own_inputs_.back()->id()] = outer->name_of(owner->input(owner->input_count() - slot));
      roles_[own_inputs_.back()->id()] = Role::StandIn;
      own_inputs_.pop_back();
    }
    for (size_t id = 0; id < names_.size(); ++id) {
      const Value& value = graph.value_with_id(id);
      if (value.kind() == Value::Kind::Undefined || roles_[id] == Role::StandIn) continue;
      const bool shadows = outer != nullptr && outer->sees(value.name());
      names_[id] = shadows || value.name().empty() ? fresh_name(value.name()) : value.name();
      writing.need_ir_version(ir_version_for(value.element()));
    }
  }

  MessageWriter write_graph(std::string_view name) {
    using namespace fields::graph;
    MessageWriter message;
    write_nodes(message, kNode);
    message.bytes(kName, name);
    for (const Value* input : own_inputs_) write_port(message, kInput, *input, name_of(input));
    for (const Value* output : graph_.outputs()) {
      const bool is_outer = roles_[output->id()] == Role::StandIn;
      write_port(message, kOutput, *output, is_outer ? write_identity(message, *output) : name_of(output));
    }
    write_values(message, kValueInfo);
    message.append(graph_.unread_fields);
    return message;
  }

  MessageWriter write_function(const OnnxFunction& function) {
    using namespace fields::function;
    const std::string& unread = graph_.unread_fields;
    const std::string_view overload = find_bytes(unread, kOverload);
    writing_.need_ir_version(overload.empty() ? kLocalFunctions : kOverloads);
    MessageWriter message;
    message.bytes(kName, without_overload(function.name, overload));
    message.bytes(kDomain, function.domain);
    for (const Value* input : own_inputs_) message.bytes(kInput, name_of(input));
    for (const Value* output : graph_.outputs()) message.bytes(kOutput, name_of(output));
    for (const Attribute& fallback : function.defaults)
      message.message(kAttributeProto, write_attribute(fallback, writing_.tensors));
    writing_.opsets.clear();
    write_nodes(message, kNode);
    for (Message field(unread); field.next();) {
      if (field.field() != kOpsetImport) continue;
      const std::string_view opset = field.bytes();
      add_opset(writing_.opsets, find_bytes(opset, kFirst), find_integer(opset, kSecond));
    }
    write_opsets(message, kOpsetImport, writing_.opsets);
    write_values(message, kValueInfo);
    message.append(select_fields(unread, ~field_set(kOpsetImport)));
    return message;
  }

 private:
  enum class Role : uint8_t { Inner, Port, StandIn };

  std::string name_of(const Value* value) const { return value == nullptr ? std::string() : names_[value->id()]; }

  bool sees(const std::string& name) const {
    return graph_.find_value(name) != nullptr ||
           (outer_ == nullptr ? writing_.made_up_names.has(name) : outer_->sees(name));
  }

  std::string fresh_name(const std::string& prefix) const {
    while (true) {
      std::string name = writing_.made_up_names.fresh(prefix + "_inner");
      const GraphWriter* holder = this;
      while (holder != nullptr && holder->graph_.find_value(name) == nullptr) holder = holder->outer_;
      if (holder == nullptr) return name;
    }
  }

  void write_nodes(MessageWriter& parent, uint32_t field) {
    for (const Node& node : graph_.nodes()) parent.message(field, write_node(node));
  }

  MessageWriter write_node(const Node& node) {
    using namespace fields::node;
    MessageWriter message;
    for (size_t slot = 0; slot < node.input_count() - node.capture_count; ++slot)
      message.bytes(kInput, name_of(node.input(slot)));
    for (const Value* output : node.outputs()) message.bytes(kOutput, name_of(output));
    message.bytes_unless_empty(kName, node.name());
    const OnnxFunction* function = writing_.operators.find_function(node);
    const std::string_view overload = function == nullptr
                                          ? find_bytes(node.unread_fields, kOverload)
                                          : find_bytes(function->body.unread_fields, fields::function::kOverload);
    message.bytes(kOpType, without_overload(node.op, overload));
    write_attributes(message, node);
    message.bytes_unless_empty(kDomain, node.domain);
    message.bytes_unless_empty(kOverload, overload);
    message.append(select_fields(node.unread_fields, ~field_set(kAttribute, kOverload)));
    write_control_records(node, message);
    add_opset(writing_.opsets, node.domain, node.version);
    return message;
  }

  // An unread attribute is either all of one that the engine can't hold, or the name and doc string of another.
  void write_attributes(MessageWriter& parent, const Node& node) {
    using namespace fields::attribute;
    std::vector<std::string_view> unread;
    for (Message field(node.unread_fields); field.next();) {
      if (field.field() == fields::node::kAttribute) unread.push_back(field.bytes());
    }
    const auto add = [&](MessageWriter message, std::string_view name) {
      for (std::string_view& extra : unread) {
        if (find_bytes(extra, kName) == name)
          message.bytes_unless_empty(kDocString, find_bytes(std::exchange(extra, {}), kDocString));
      }
      parent.message(fields::node::kAttribute, message);
    };
    for (const Attribute& attribute : node.attributes)
      add(write_attribute(attribute, writing_.tensors), attribute.name);
    for (const auto& [name, graph] : node.subgraphs) {
      MessageWriter message;
      message.bytes(kName, name);
      message.message(kGraph,
                      GraphWriter(writing_, *graph, this, &node).write_graph(graph->name.empty() ? name : graph->name));
      message.integer(kType, type_held_in(kGraph));
      add(message, name);
    }
    for (const std::string_view extra : unread) {
      if (find_integer(extra, kType) != 0) parent.bytes(fields::node::kAttribute, extra);
    }
  }

  // A graph's outputs must be its own. Returns the name of the copy.
  std::string write_identity(MessageWriter& parent, const Value& outer) const {
    using namespace fields::node;
    std::string name = fresh_name(name_of(&outer));
    MessageWriter message;
    message.bytes(kInput, name_of(&outer));
    message.bytes(kOutput, name);
    message.bytes(kOpType, "Identity");
    parent.message(fields::graph::kNode, message);
    return name;
  }

  void write_port(MessageWriter& parent, uint32_t field, const Value& value, std::string_view name) {
    using namespace fields::value_info;
    MessageWriter message;
    message.bytes(kName, name);
    message.bytes_unless_empty(kType, write_type(value, writing_.trusts_declarations));
    message.append(select_fields(value.unread_fields, field_set(kDocString, kMetadataProps)));
    parent.message(field, message);
    if (roles_[value.id()] == Role::Inner) roles_[value.id()] = Role::Port;
  }

  bool is_left_out(const Value& value) const {
    return writing_.wanted != nullptr && value.is_constant() && value.uses().empty() &&
           std::ranges::find(*writing_.wanted, value.name()) == writing_.wanted->end();
  }

  // Initializers, and the types of inner values that the file declared or that nothing can infer.
  void write_values(MessageWriter& parent, uint32_t value_info) {
    using namespace fields::value_info;
    for (size_t id = 0; id < names_.size(); ++id) {
      const Value& value = graph_.value_with_id(id);
      if (value.kind() == Value::Kind::Undefined || roles_[id] == Role::StandIn) continue;
      if (is_left_out(value)) continue;
      if (!value.initializer.is_none()) write_initializer(parent, value);
      if (roles_[id] != Role::Inner) continue;
      const bool is_declared =
          !select_fields(value.unread_fields, field_set(kType, kDocString, kMetadataProps)).empty();
      if (is_declared || (value.producer() != nullptr && value.element() != ElementType::Undefined &&
                          !writing_.is_inferable(writing_.operators, *value.producer())))
        write_port(parent, value_info, value, names_[id]);
    }
  }

  void write_initializer(MessageWriter& parent, const Value& value) const {
    using namespace fields::graph;
    if (value.is_constant()) writing_.need_ir_version(kInitializersThatAreNotInputs);
    if (find_integer(value.unread_fields, kSparseInitializer) != 0 && value.initializer.rank() > 0)
      return parent.message(kSparseInitializer, TensorWriter::write_sparse(value.initializer, name_of(&value)));
    MessageWriter message = writing_.tensors.write(value.initializer, name_of(&value), outer_ != nullptr);
    message.append(
        select_fields(value.unread_fields, field_set(fields::tensor::kDocString, fields::tensor::kMetadataProps)));
    parent.message(kInitializer, message);
  }

  Writing& writing_;
  const Graph& graph_;
  const GraphWriter* outer_;
  Values own_inputs_;
  // By id.
  std::vector<std::string> names_;
  SmallVector<Role> roles_;
};

MessageWriter write_model(const OnnxModel& model, TensorWriter& tensors, bool is_edited,
                          const std::vector<std::string>* wanted, IsInferable is_inferable) {
  using namespace fields::model;
  const Metadata& metadata = model.metadata;
  Writing writing{tensors, ImportSession(model), is_inferable, !is_edited, metadata.ir_version, wanted};
  for (const Opset& opset : metadata.opsets) {
    if (is_edited || metadata.ir_version < 3) writing.need_ir_version(ir_version_for(opset));
  }
  const MessageWriter graph =
      GraphWriter(writing, model.graph).write_graph(metadata.graph_name.empty() ? "main" : metadata.graph_name);
  writing.trusts_declarations = true;
  MessageWriter functions;
  for (const auto& function : model.functions)
    functions.message(kFunctions, GraphWriter(writing, function->body).write_function(*function));

  MessageWriter message;
  message.integer(kIrVersion, writing.ir_version);
  message.bytes_unless_empty(kProducerName, metadata.producer_name);
  message.bytes_unless_empty(kProducerVersion, metadata.producer_version);
  message.bytes_unless_empty(kDomain, metadata.domain);
  if (metadata.model_version != 0) message.integer(kModelVersion, metadata.model_version);
  message.bytes_unless_empty(kDocString, metadata.description);
  message.message(kGraph, graph);
  write_opsets(message, kOpsetImport, metadata.opsets);
  for (const auto& [key, value] : metadata.properties) message.entry(kMetadataProps, key, value);
  message.append(model.unread_fields);
  message.append(functions);
  if (message.size() > kLargestFile) {
    if (tensors.restart_with_all_external()) return write_model(model, tensors, is_edited, wanted, is_inferable);
    fail(ErrorCode::Limit, "the model takes {} bytes, and protobuf holds 2 GiB at most. Save it with external data",
         message.size());
  }
  return message;
}

}  // namespace

MessageWriter write_onnx(const OnnxModel& model, TensorWriter& tensors, bool is_edited,
                         const std::vector<std::string>* wanted) {
  return write_model(model, tensors, is_edited, wanted,
                     [](const ImportSession& operators, const Node& node) { return operators.knows(node); });
}

MessageWriter write_converted(const OnnxModel& model, TensorWriter& tensors) {
  return write_model(model, tensors, false, nullptr,
                     [](const ImportSession&, const Node& node) { return node.domain.empty(); });
}

}  // namespace tenrec
