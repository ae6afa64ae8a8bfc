#include "onnx/import/import_context.h"

#include "onnx/import/graph_importer.h"
#include "onnx/import/importer_table.h"

namespace tenrec {

ImportContext::ImportContext(GraphImporter& importer, const Node* source, const Origin& origin, std::string_view op,
                             int64_t version, const Values& inputs, const Attributes& attributes, size_t output_count)
    : Builder(importer.target(), importer.folding(), origin),
      op(op),
      version(version),
      attributes(attributes),
      importer_(importer),
      source_(source),
      inputs_(inputs.slice(0, inputs.size() - (source == nullptr ? 0 : source->capture_count))),
      captured_(inputs.slice(inputs_.size())),
      input_was_read_(inputs_.size()),
      outputs_(output_count) {}

Values ImportContext::run(void (*import)(ImportContext&)) {
  for (const Attribute& attribute : attributes) attribute.was_read = false;
  ignore({"consumed_inputs"});  // Opset 1's hint about memory.
  import(*this);
  for (const Attribute& attribute : attributes) {
    // Tools keep their own notes in attributes that start with an underscore.
    if (!attribute.was_read && !attribute.name.starts_with('_')) {
      fail(ErrorCode::Unsupported, "attribute \"{}\" is not supported in opset {}", attribute.name, version);
    }
  }
  for (size_t index = 0; index < inputs_.size(); ++index) {
    require(input_was_read_[index] || inputs_[index] == nullptr, "it has no input {} in opset {}", index, version);
  }
  for (size_t index = 0; index < outputs_.size(); ++index) {
    if (wants(index) && outputs_[index] == nullptr) fail(ErrorCode::Unsupported, "output {} is not supported", index);
  }
  return outputs_;
}

Expr ImportContext::optional_input(size_t index) {
  if (index >= inputs_.size()) return expr(nullptr);
  input_was_read_[index] = true;
  return expr(inputs_[index]);
}

Expr ImportContext::input(size_t index) {
  require(has_input(index), "input {} is missing", index);
  return optional_input(index);
}

Values ImportContext::inputs() {
  for (size_t index = 0; index == 0 || index < inputs_.size(); ++index) input(index);
  return inputs_;
}

void ImportContext::ignore(std::initializer_list<std::string_view> attribute_names) const {
  for (const std::string_view name : attribute_names) attributes.find(name);
}

bool ImportContext::lists(size_t output) const {
  return output < outputs_.size() && (source_ == nullptr || source_->output(output) != nullptr);
}

bool ImportContext::wants(size_t output) const {
  return output < outputs_.size() && (source_ == nullptr || importer_.is_needed(source_->output(output)));
}

void ImportContext::set_output(size_t index, Value* value) {
  if (index < outputs_.size()) outputs_[index] = value;
}

void ImportContext::set_outputs(const Values& values) {
  for (size_t index = 0; index < values.size(); ++index) set_output(index, values[index]);
}

void ImportContext::become(std::string_view core_op, const Values& inputs, const OpParametersView& parameters) {
  set_outputs(emit_all(core_op, inputs, parameters, outputs_.size()));
}

void ImportContext::become(std::string_view core_op, const Values& inputs, const Attributes& core_attributes) {
  set_outputs(emit_all(core_op, inputs, core_attributes, outputs_.size()));
}

Expr ImportContext::onnx(std::string_view onnx_op, const Values& inputs, const Attributes& onnx_attributes) {
  return expr(onnx_all(onnx_op, inputs, onnx_attributes, 1)[0]);
}

Values ImportContext::onnx_all(std::string_view onnx_op, const Values& inputs, const Attributes& onnx_attributes,
                               size_t output_count) {
  return import_as("", onnx_op, kNewestOpset, inputs, onnx_attributes, output_count);
}

Values ImportContext::import_as(std::string_view domain, std::string_view onnx_op, int64_t opset, const Values& inputs,
                                const Attributes& onnx_attributes, size_t output_count) {
  const Importer* row = find_importer(domain, onnx_op, opset);
  if (row == nullptr) fail(ErrorCode::Unsupported, "it needs {}, which is not supported", onnx_op);
  return ImportContext(importer_, nullptr, origin, onnx_op, opset, inputs, onnx_attributes, output_count)
      .run(row->import);
}

const Graph* ImportContext::find_subgraph(std::string_view name) const {
  for (size_t index = 0; source_ != nullptr && index < source_->subgraphs.size(); ++index) {
    if (source_->subgraphs[index].name == name) return source_->subgraphs[index].graph.get();
  }
  return nullptr;
}

const Graph& ImportContext::source_subgraph(std::string_view name) const {
  if (const Graph* subgraph = find_subgraph(name)) return *subgraph;
  fail(ErrorCode::InvalidModel, "attribute \"{}\" is missing", name);
}

Values ImportContext::captures() const {
  Values computed;
  for (Value* value : captured_) {
    if (value != nullptr && !value->is_constant()) computed.push_back(value);
  }
  return computed;
}

Subgraph ImportContext::import_subgraph(std::string_view name, std::span<const ValueType> input_types) {
  auto subgraph = std::make_unique<Graph>();
  Values inputs;
  for (const ValueType& type : input_types) inputs.push_back(&subgraph->add_input(type));
  for (const Value* outer : captured_) {
    if (outer == nullptr || outer->is_constant()) {
      inputs.push_back(outer == nullptr ? nullptr : &subgraph->add_constant(outer->initializer));
    } else {
      inputs.push_back(&subgraph->add_input(outer->type));
      inputs.back()->contents = outer->contents;
    }
  }
  for (Value* output : importer_.import_nested(source_subgraph(name), *subgraph, inputs)) subgraph->add_output(*output);
  return {std::string(name), std::move(subgraph)};
}

Values ImportContext::inline_subgraph(std::string_view name, const Values& inputs) {
  Values all = inputs;
  all.append(captured_);
  return importer_.import_nested(source_subgraph(name), graph, all);
}

}  // namespace tenrec
