// ONNX Runtime's DynamicQuantizeLSTM quantises the whole input once, and the state at every step. Each direction
// becomes a Scan whose body has the integer product with R, so the weights stay 8-bit. W and R are [direction, input,
// gate].
#include "onnx/importer_table.h"
#include "onnx/importers/formulas.h"
#include "onnx/importers/quantized.h"

namespace tenrec {
namespace {

using enum ElementType;

enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes, kWScale, kRScale = kWScale + 2 };

// One direction's share of an input, which may be absent.
Expr share_of(ImportContext& node, size_t input, int64_t direction) {
  return node.has_input(input) ? node.gather(node.input(input), node.integer(direction)) : node.expr(nullptr);
}

Quantized weights_of(ImportContext& node, Input values, Input scale, int64_t direction) {
  return {share_of(node, values, direction), share_of(node, scale, direction), share_of(node, scale + 1, direction)};
}

Expr project(Expr x, const Quantized& weights) {
  return integer_product("IntegerMatMul", quantize_dynamically(x), weights, nullptr, {{"to", Float32}});
}

// Takes the two states, the input's part of the gates and, with `sequence_lens`, which rows are still running.
Values emit_steps(ImportContext& node, int64_t direction, bool backwards, const Values& inputs) {
  auto graph = std::make_unique<Graph>();
  Builder body(*graph, node.origin);
  for (size_t index = 0; index < inputs.size(); ++index) {
    ValueType type = inputs[index]->type;
    if (index >= 2 && type.dims) type.dims->erase(0);
    graph->add_input(type);
  }
  Values captures;
  const auto inside = [&](Expr outer) {
    if (outer.value == nullptr) return outer;
    if (outer->is_constant()) return body.constant(outer->initializer);
    captures.push_back(outer);
    return body.expr(&graph->add_input(outer->type));
  };
  const Quantized r = weights_of(node, kR, kRScale, direction);
  const Expr peepholes = inside(share_of(node, kPeepholes, direction));
  const Expr old_h = body.expr(graph->inputs()[0]);
  const Expr old_c = body.expr(graph->inputs()[1]);
  const Expr from_state = project(old_h, {inside(r.values), inside(r.scale), inside(r.zero_point)});
  const Values sums = body.emit_all("Split", {from_state + body.expr(graph->inputs()[2])}, {{"axis", -1}}, 4);
  const auto gate = [&](int64_t index, Expr c) {
    Expr sum = body.expr(sums[index]);
    if (peepholes.value != nullptr && index < 3)
      sum = sum + c * body.gather(body.reshape(peepholes, {3, -1}), body.integer(index));
    if (node.attributes.has("clip")) {
      const float clip = node.attributes.real("clip");
      sum = body.emit("Clip", {sum}, {{"alpha", -clip}, {"beta", clip}});
    }
    return apply(index < 3 ? "Sigmoid" : "Tanh", sum);
  };
  const Expr input_gate = gate(0, old_c);
  const Expr forget_gate = node.attributes.flag("input_forget") ? 1 - input_gate : gate(2, old_c);
  const Expr c = forget_gate * old_c + input_gate * gate(3, old_c);
  const Expr h = gate(1, c) * apply("Tanh", c);
  const auto give = [&](Expr fresh, Expr ended) {
    graph->add_output(inputs.size() > 3 ? *where(body.expr(graph->inputs()[3]), fresh, ended) : *fresh);
  };
  give(h, old_h);
  give(c, old_c);
  give(h, number_like(h, 0));

  std::vector<Subgraph> subgraphs;
  subgraphs.push_back({"body", std::move(graph)});
  const Ints directions(2, backwards ? 1 : 0);
  return node.emit_with_subgraphs(
      "Scan", inputs, captures,
      {{"carried", 2}, {"scan_input_directions", directions}, {"scan_output_directions", directions}}, 3,
      std::move(subgraphs));
}

void expand_quantized_lstm(ImportContext& node) {
  for (size_t index = 0; const std::string& name : node.attributes.strings("activations")) {
    const bool is_default =
        index++ % 3 == 0 ? name == "Sigmoid" || name == "sigmoid" : name == "Tanh" || name == "tanh";
    if (!is_default) fail(ErrorCode::Unsupported, "only the default activations are supported, not \"{}\"", name);
  }
  node.ignore({"activation_alpha", "activation_beta", "hidden_size"});
  const size_t way = node.attributes.choice("direction", {"forward", "reverse", "bidirectional"});
  const Expr x = node.input(kX);
  const Expr zeros =
      apply("Expand", number_like(x, 0), node.concat({node.size_of(x, 1), node.size_of(node.input(kR), 1)}));
  for (const size_t input : {size_t{kW}, size_t{kWScale}, size_t{kRScale}}) node.input(input);

  Values results[3];
  for (int64_t direction = 0; direction < (way == 2 ? 2 : 1); ++direction) {
    Expr gates = project(x, weights_of(node, kW, kWScale, direction));
    if (node.has_input(kBias)) {
      const Values halves = node.emit_all("Split", {share_of(node, kBias, direction)}, {{"axis", 0}}, 2);
      gates = gates + (node.expr(halves[0]) + node.expr(halves[1]));
    }
    const auto initial = [&](Input input) { return node.has_input(input) ? share_of(node, input, direction) : zeros; };
    Values inputs{initial(kInitialH), initial(kInitialC), gates};
    if (node.has_input(kLengths)) {
      const Expr lengths = with_trailing_axes(bounded(node.input(kLengths), node.size_of(x, 0) + 1, "the length"), 1);
      inputs.push_back(apply("Less", with_trailing_axes(positions_along(x, 0), 2), lengths));
      // An empty sequence ends with a zero state.
      for (const size_t state : {0, 1})
        inputs[state] = where(apply("Equal", lengths, 0), zeros, node.expr(inputs[state]));
    }
    const Values outputs = emit_steps(node, direction, way == 1 || direction == 1, inputs);
    results[0].push_back(node.unsqueeze(outputs[2], {1}));
    results[1].push_back(node.unsqueeze(outputs[0], {0}));
    results[2].push_back(node.unsqueeze(outputs[1], {0}));
  }
  node.set_outputs({node.concat(results[0], 1), node.concat(results[1]), node.concat(results[2])});
}

constexpr Importer kImporters[] = {{"DynamicQuantizeLSTM", 1, expand_quantized_lstm, kMicrosoftDomain}};

}  // namespace

std::span<const Importer> quantized_lstm_importers() { return kImporters; }

}  // namespace tenrec
