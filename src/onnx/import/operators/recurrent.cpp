#include "onnx/import/importer_table.h"
#include "onnx/import/operators/recurrence.h"

namespace tenrec {
namespace {

// The cells compute in float32, whatever the model's type.
void import_recurrent(ImportContext& node) {
  using enum Recurrent::Input;
  using enum kernels::CellKind;
  const bool lstm = node.op == "LSTM";
  const bool wide = node.input(kX)->element() == ElementType::Float64;
  const bool batch_first = node.attributes.flag("layout");
  node.ignore({"output_sequence"});  // It only said whether Y may be left out.

  Values inputs;
  for (size_t index = 0; index <= (lstm ? kPeepholes : kInitialH); ++index) {
    Value* input = node.optional_input(index);
    if (input != nullptr && input->element() == ElementType::Float64) input = node.cast(input, ElementType::Float32);
    if (input != nullptr && batch_first && (index == kX || index == kInitialH || index == kInitialC)) {
      input = node.transpose(input, {1, 0, 2});
    }
    inputs.push_back(input);
  }
  const Attributes& attributes = node.attributes;
  Recurrent layer = read_recurrence(attributes, lstm ? Lstm : node.op == "GRU" ? Gru : Rnn);
  if (attributes.has("hidden_size")) layer.hidden_size = attributes.integer("hidden_size");
  layer.clip = attributes.real("clip", layer.clip);
  layer.input_forget = lstm && attributes.flag("input_forget");
  layer.linear_before_reset = !lstm && attributes.flag("linear_before_reset");
  const Values outputs = node.emit_all(node.op, inputs, layer, lstm ? 3 : 2);
  for (size_t index = 0; index < outputs.size(); ++index) {
    Value* output = outputs[index];
    if (batch_first) output = node.transpose(output, index == Recurrent::kY ? Ints{2, 0, 1, 3} : Ints{1, 0, 2});
    node.set_output(index, wide ? node.cast(output, ElementType::Float64) : output);
  }
}

constexpr Importer kImporters[] = {
    {"RNN", 1, import_recurrent},
    {"GRU", 1, import_recurrent},
    {"LSTM", 1, import_recurrent},
};

}  // namespace

std::span<const Importer> recurrent_importers() { return kImporters; }

}  // namespace tenrec
