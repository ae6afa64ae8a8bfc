#include "onnx/import/importer_table.h"
#include "ops/pieces.h"

namespace tenrec {
namespace {

using Types = std::vector<ValueType>;

Types types_of(const Values& values) {
  Types types(values.size());
  for (size_t index = 0; index < values.size(); ++index) types[index] = values[index]->type;
  return types;
}

// Makes `assumed`, which started as `initial`, cover `result` too. Returns whether it had to change.
bool widen(ValueType& assumed, const ValueType& initial, const ValueType& result) {
  const ValueType common = common_type(assumed, result);
  bool changed = common.optional != assumed.optional || common.has_no_items != assumed.has_no_items ||
                 common.element != assumed.element || common.dims.has_value() != assumed.dims.has_value();
  for (size_t axis = 0; !changed && common.dims && axis < common.dims->size(); ++axis) {
    const Dim dim = (*assumed.dims)[axis];
    const bool may_vary = !dim.is_number() && (assumed.container != Container::Tensor || dim != (*initial.dims)[axis]);
    changed = !may_vary && dim != (*common.dims)[axis];
  }
  if (changed) assumed = common;
  return changed;
}

// Imports the body for the types of its first iteration, and again for wider ones until it gives back what it takes.
// The `carried` values are its inputs from `first_carried` on, and its first outputs.
Subgraph import_body(ImportContext& node, const Types& initial, size_t first_carried, size_t carried) {
  for (Types assumed = initial;;) {
    Subgraph body = node.import_subgraph("body", assumed);
    const Values results = body.graph->outputs();
    require(results.size() >= carried, "its body has {} outputs for {} carried values", results.size(), carried);
    bool changed = false;
    for (size_t index = 0; index < carried; ++index) {
      changed = widen(assumed[first_carried + index], initial[first_carried + index], results[index]->type) || changed;
    }
    if (!changed) return body;
  }
}

Values emit_loop(Builder& builder, std::string_view op, const Values& inputs, const Values& captures,
                 const Attributes& attributes, Subgraph body) {
  const size_t output_count = body.graph->outputs().size();
  std::vector<Subgraph> subgraphs;
  subgraphs.push_back(std::move(body));
  return builder.emit_with_subgraphs(op, inputs, captures, attributes, output_count, std::move(subgraphs));
}

// The declared shapes of the body's outputs serve only a loop that runs no iteration.
Attributes loop_attributes(const ImportContext& node, size_t carried) {
  Attributes attributes{{"carried", carried}};
  const Values results = node.source_subgraph("body").outputs();
  for (size_t output = carried; output < results.size(); ++output) {
    if (!results[output]->has_rank()) continue;
    Ints shape;
    for (const Dim dim : results[output]->dims()) shape.push_back(dim.is_number() ? dim.number() : 0);
    attributes.set({text("declared {}", output), shape});
  }
  return attributes;
}

// The condition is the first carried value.
void import_loop(ImportContext& node) {
  Value* const limit = node.optional_input(0);
  Value* const condition = node.has_input(1) ? node.input(1) : node.scalar(ElementType::Bool, 1);
  Values inputs{condition, condition};
  for (size_t index = 2; index < node.input_count(); ++index) inputs.push_back(node.input(index));
  Types types = types_of(inputs);
  inputs[0] = limit;
  // Some exporters declare the iteration's number as a list of one.
  const Values& declared = node.source_subgraph("body").inputs();
  const bool is_list = !declared.empty() && declared[0]->has_rank() && declared[0]->rank() == 1;
  types[0] = {.element = ElementType::Int64, .dims = Dims(is_list ? 1 : 0, 1)};

  const size_t carried = inputs.size() - 1;
  Subgraph body = import_body(node, types, 1, carried);
  Value* const next = body.graph->outputs()[0];
  const bool stays_true = condition->scalar() == 1 && (next == body.graph->inputs()[1] || next->scalar() == 1);
  // The specification ignores the body's condition where the node has none. ONNX Runtime doesn't, and that is how
  // onnxscript writes `break`.
  const bool conditional = limit == nullptr || !stays_true;
  const Attributes attributes = loop_attributes(node, carried).with({{"conditional", conditional}});
  const Values outputs = emit_loop(node, "Loop", inputs, node.captures(), attributes, std::move(body));
  node.set_outputs(Values(outputs.slice(1)));
}

size_t count_states(const ImportContext& node, size_t input_count) {
  const int64_t scanned = node.attributes.integer("num_scan_inputs");
  require(scanned > 0 && scanned <= static_cast<int64_t>(input_count), "num_scan_inputs is {}, of {} inputs", scanned,
          input_count);
  return input_count - static_cast<size_t>(scanned);
}

// A list with an entry for each scan input or output.
Ints settings(const ImportContext& node, const char* name, size_t count) {
  const Ints& given = node.attributes.ints(name);
  require(given.empty() || given.size() == count, "{} is {}, but should have {} entries", name, given, count);
  return given.empty() ? Ints(count, 0) : given;
}

void remove_axis(ValueType& type, int64_t axis) {
  require(type.container == Container::Tensor, "a {} can't be scanned", type);
  if (type.dims) type.dims->erase(normalize_axis(axis, type.dims->size()));
}

void import_scan(ImportContext& node) {
  const Values inputs = node.inputs();
  const size_t states = count_states(node, inputs.size());
  const Ints axes = settings(node, "scan_input_axes", inputs.size() - states);
  Types types = types_of(inputs);
  for (size_t index = 0; index < axes.size(); ++index) remove_axis(types[states + index], axes[index]);
  Subgraph body = import_body(node, types, 0, states);
  Attributes attributes = loop_attributes(node, states);
  attributes.set({"scan_input_axes", axes});
  attributes.set({"scan_input_directions", settings(node, "scan_input_directions", axes.size())});
  for (const char* name : {"scan_output_axes", "scan_output_directions"}) {
    attributes.set({name, settings(node, name, body.graph->outputs().size() - states)});
  }
  node.set_outputs(emit_loop(node, "Scan", inputs, node.captures(), attributes, std::move(body)));
}

// Opset 8's Scan has a batch axis, so it is a Scan over the batch whose body scans one sequence. That cuts its inputs
// to the sequence's length, and pads its outputs with zeros.
void expand_batched_scan(ImportContext& node) {
  Values inputs;
  for (size_t index = 1; index < node.input_count(); ++index) inputs.push_back(node.input(index));
  const size_t states = count_states(node, inputs.size());
  Types types = types_of(inputs);
  if (node.has_input(0)) inputs.push_back(node.input(0));

  auto row = std::make_unique<Graph>();
  Builder builder(*row, node.folding, node.origin);
  for (ValueType& type : types_of(inputs)) {
    remove_axis(type, 0);
    row->add_input(type);
  }
  Values arguments(row->inputs().slice(0, types.size()));
  Value* const length = node.has_input(0) ? builder.reshape(row->inputs().back(), {1}).value : nullptr;
  Values captures;
  for (const Value* capture : node.captures()) captures.push_back(&row->add_input(capture->type));
  for (size_t index = 0; index < types.size(); ++index) {
    remove_axis(types[index], 0);
    if (index < states) continue;
    remove_axis(types[index], 0);
    // Gathering refuses a length that is too great, where slicing would clamp it.
    if (length != nullptr) arguments[index] = builder.gather(arguments[index], builder.iota(length));
  }

  const Attributes attributes =
      loop_attributes(node, states)
          .with({{"scan_input_directions", settings(node, "directions", types.size() - states)}});
  Values results = emit_loop(builder, "Scan", arguments, captures, attributes, import_body(node, types, 0, states));
  for (size_t index = 0; index < results.size(); ++index) {
    if (index >= states && length != nullptr) {
      const Expr missing = builder.size_of(row->inputs()[states], 0) - builder.size_of(results[index], 0);
      const Expr pads = builder.concat({builder.ints({0}), missing});
      results[index] = builder.emit("Pad", {results[index], pads, nullptr, builder.ints({0})});
    }
    row->add_output(*results[index]);
  }
  node.set_outputs(emit_loop(node, "Scan", inputs, node.captures(), {}, {"body", std::move(row)}));
}

void import_sequence_map(ImportContext& node) {
  const Values inputs = node.inputs();
  Types types = types_of(inputs);
  require(types[0].container == Container::Sequence, "input 0 must be a sequence, but is {}", types[0]);
  for (ValueType& type : types) {
    if (type.container != Container::Sequence) continue;
    type = {.element = type.element, .dims = type.dims};
    if (type.dims) type.dims = without_symbols(*type.dims);
  }
  node.set_outputs(emit_loop(node, node.op, inputs, node.captures(), {}, import_body(node, types, 0, 0)));
}

constexpr Importer kImporters[] = {
    {"Loop", 1, import_loop},
    {"Scan", 8, expand_batched_scan},
    {"Scan", 9, import_scan},
    {"SequenceMap", 17, import_sequence_map},
};

}  // namespace

std::span<const Importer> loop_importers() { return kImporters; }

}  // namespace tenrec
