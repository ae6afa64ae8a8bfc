#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "builder/builder.h"

namespace tenrec {

class GraphImporter;

// One ONNX node on its way to core nodes. An input or attribute that its importer never looks at is an error, so
// nothing that would change the result is passed over.
class ImportContext : public Builder {
 public:
  // `source` supplies the subgraphs, and is null for a node that an expansion made up.
  ImportContext(GraphImporter& importer, const Node* source, const Origin& origin, std::string_view op, int64_t version,
                const Values& inputs, const Attributes& attributes, size_t output_count);

  // Runs the importer, checks that it took everything and gave everything, and returns the outputs.
  Values run(void (*import)(ImportContext&));

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) { return optional_input(index) != nullptr; }
  // Throws if it is absent.
  Expr input(size_t index);
  // Null if it is absent.
  Expr optional_input(size_t index);
  // All of them, for a variadic operator: at least one, and none absent.
  Values inputs();
  // For attributes that have no effect on inference.
  void ignore(std::initializer_list<std::string_view> attribute_names) const;

  size_t output_count() const { return outputs_.size(); }
  // Whether the node names this output, which may be part of its meaning.
  bool lists(size_t output) const;
  // Whether anything needs it. That may spare work, and must never change another output.
  bool wants(size_t output) const;
  // Does nothing past the node's last output.
  void set_output(size_t index, Value* value);
  void set_outputs(const Values& values);
  // Emits one core node with as many outputs as this one, and makes them this one's.
  void become(std::string_view core_op, const Values& inputs, const OpParametersView& parameters);
  void become(std::string_view core_op, const Values& inputs, const Attributes& core_attributes = {});

  // Imports another ONNX operator as the newest opset defines it, for an expansion that is best said in ONNX's terms.
  Expr onnx(std::string_view onnx_op, const Values& inputs, const Attributes& onnx_attributes = {});
  Values onnx_all(std::string_view onnx_op, const Values& inputs, const Attributes& onnx_attributes,
                  size_t output_count);
  // The same for any domain and opset.
  Values import_as(std::string_view domain, std::string_view onnx_op, int64_t opset, const Values& inputs,
                   const Attributes& onnx_attributes, size_t output_count);

  bool has_subgraph(std::string_view name) const { return find_subgraph(name) != nullptr; }
  // A subgraph as the file has it, for its declared types. Its last inputs are captures.
  const Graph& source_subgraph(std::string_view name) const;
  // The outer values that imported subgraphs take after their own inputs. Constants aren't among them: they are copied
  // in.
  Values captures() const;
  // Imports a subgraph for the given types of its own inputs.
  Subgraph import_subgraph(std::string_view name, std::span<const ValueType> input_types);
  // Imports its nodes right here instead, and returns its outputs.
  Values inline_subgraph(std::string_view name, const Values& inputs);

  const std::string_view op;
  const int64_t version;  // The opset of the node's domain.
  const Attributes& attributes;

 private:
  const Graph* find_subgraph(std::string_view name) const;

  GraphImporter& importer_;
  const Node* source_;
  Values inputs_;
  Values captured_;
  SmallVector<bool, 8> input_was_read_;
  Values outputs_;
};

}  // namespace tenrec
