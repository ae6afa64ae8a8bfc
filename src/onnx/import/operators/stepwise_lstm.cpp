// ONNX Runtime's LSTMs that do more in a step than the core operator can. Each direction becomes a Scan.
//
// DynamicQuantizeLSTM quantises the whole input once, and the state at every step. Its products are integer ones, so
// the weights stay 8-bit, and W and R are [direction, input, gate].
//
// AttnLSTM attends to a memory after each step, in Bahdanau's way, and appends the result to the next step's input.
#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/quantized.h"
#include "onnx/import/operators/recurrence.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "ops/normalization.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::GateActivation;

enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };
enum QuantizedInput : uint8_t { kWScale = 8, kRScale = 10 };
enum AttentionInput : uint8_t { kQueryWeights = 8, kKeyWeights, kScoreWeights, kMemory, kMemoryLengths, kMixWeights };

Expr activate(const GateActivation& activation, Expr x) {
  using enum GateActivation::Kind;
  const auto function = [&](std::string_view op, float alpha, float beta) {
    return x.builder->emit(op, {x}, Unary{.alpha = alpha, .beta = beta});
  };
  const auto [kind, alpha, beta] = activation;
  switch (kind) {
    case Sigmoid: return apply("Sigmoid", x);
    case Tanh: return apply("Tanh", x);
    case Softplus: return apply("Softplus", x);
    case Relu: return function("Clip", 0, INFINITY);
    case LeakyRelu: return function("LeakyRelu", alpha, 0);
    case Elu: return function("Elu", alpha, 1);
    case HardSigmoid: return function("HardSigmoid", alpha, beta);
    case Softsign: return x / (apply("Abs", x) + 1);
    case ThresholdedRelu: return where(apply("Greater", x, alpha), x, number_like(x, 0));
    case ScaledTanh: return apply("Tanh", x * beta) * alpha;
    default: return x * alpha + beta;
  }
}

Expr project(Expr x, const Quantized& weights) {
  return integer_product("IntegerMatMul", quantize_dynamically(x), weights, nullptr,
                         MatMul{.epilogue = {.to = Float32}});
}

// [steps, batch, 1]: whether each place is within its sequence's length.
Expr within(Expr lengths, Expr steps) {
  const Expr limits = with_trailing_axes(bounded(lengths, steps + 1, "the length"), 1);
  return apply("Less", with_trailing_axes(steps.builder->iota(steps), 2), limits);
}

class Direction {
 public:
  Direction(ImportContext& node, int64_t index, const Recurrent::Activations& activations)
      : node_(node), index_(index), activations_(activations), attends_(node.op == "AttnLSTM") {}

  // Returns the last h, the last c, and every h.
  Values expand(bool backwards) {
    const Expr x = of_rank(node_.input(kX), 3, "X");
    const Expr batch = node_.size_of(x, 1);
    const auto zeros = [&](Expr width) { return apply("Expand", number_like(x, 0), node_.concat({batch, width})); };
    const Expr hidden = node_.size_of(node_.input(kR), attends_ ? 2 : 1);
    Values inputs;
    for (const Input input : {kInitialH, kInitialC})
      inputs.push_back(node_.has_input(input) ? share(input) : zeros(hidden));
    if (attends_) inputs.push_back(zeros(node_.size_of(node_.input(kW), 2) - node_.size_of(x, 2)));
    const size_t carried = inputs.size();
    inputs.push_back(attends_ ? x : project(x, {share(kW), share(kWScale), optional_share(kWScale + 1)}));
    if (node_.has_input(kLengths)) {
      const Expr lengths = shaped(node_.input(kLengths), {batch}, "sequence_lens");
      inputs.push_back(within(lengths, node_.size_of(x, 0)));
      // An empty sequence ends with a zero state.
      for (const size_t state : {0, 1})
        inputs[state] =
            where(with_trailing_axes(apply("Equal", lengths, 0), 1), zeros(hidden), node_.expr(inputs[state]));
    }

    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      ValueType type = inputs[slot]->type;
      if (slot >= carried && type.dims) type.dims->erase(0);
      graph_->add_input(type);
    }
    emit_step(carried, inputs.size() > carried + 1);
    std::vector<Subgraph> subgraphs;
    subgraphs.push_back({"body", std::move(graph_)});
    const Ints directions(2, backwards ? 1 : 0);
    const Values outputs = node_.emit_with_subgraphs(
        "Scan", inputs, captures_,
        {{"carried", carried}, {"scan_input_directions", directions}, {"scan_output_directions", directions}},
        carried + 1, std::move(subgraphs));
    return {outputs[0], outputs[1], outputs[carried]};
  }

 private:
  // This direction's share of an input.
  Expr share(size_t input) { return node_.gather(node_.input(input), node_.integer(index_)); }
  Expr optional_share(size_t input) { return node_.has_input(input) ? share(input) : node_.expr(nullptr); }

  // An outer value as the body sees it.
  Expr inside(Expr outer) {
    if (outer.value == nullptr) return outer;
    if (outer->is_constant()) return body_.constant(outer->initializer);
    captures_.push_back(outer);
    return body_.expr(&graph_->add_input(outer->type));
  }

  Expr argument(size_t slot) { return body_.expr(graph_->inputs()[slot]); }

  Expr attend(Expr h) {
    const Expr memory = shaped(node_.input(kMemory), {node_.size_of(node_.input(kX), 1), nullptr, nullptr}, "M");
    const Expr keys = inside(apply("MatMul", memory, share(kKeyWeights)));
    const Expr query = body_.unsqueeze(apply("MatMul", h, inside(share(kQueryWeights))), {1});
    Expr scores = apply("MatMul", apply("Tanh", keys + query), inside(share(kScoreWeights)));
    if (node_.has_input(kMemoryLengths)) {
      const Expr lengths = shaped(node_.input(kMemoryLengths), {node_.size_of(memory, 0)}, "memory_seq_lens");
      const Expr present = node_.squeeze(node_.transpose(within(lengths, node_.size_of(memory, 1)), {1, 0, 2}), {2});
      scores = where(inside(present), scores, number_like(scores, -INFINITY));
    }
    const Expr weights = body_.unsqueeze(body_.emit("Softmax", {scores}, Softmax{.axis = 1}), {1});
    const Expr context = body_.squeeze(apply("MatMul", weights, inside(memory)), {1});
    if (!node_.has_input(kMixWeights)) return context;
    return apply("MatMul", body_.concat({h, context}, 1), inside(share(kMixWeights)));
  }

  // The body takes h, c, perhaps the attention, a step of the input, and with lengths, which rows are still running.
  void emit_step(size_t carried, bool has_lengths) {
    const Expr old_h = argument(0);
    const Expr old_c = argument(1);
    Expr sum = argument(carried);
    if (attends_) {
      sum = body_.emit("MatMul",
                       {body_.concat({sum, argument(2), old_h}, 1), inside(node_.concat({share(kW), share(kR)}, 1))},
                       MatMul{.transpose_b = true});
    } else {
      sum = sum + project(old_h, {inside(share(kR)), inside(share(kRScale)), inside(optional_share(kRScale + 1))});
    }
    if (node_.has_input(kBias)) sum = sum + inside(reduce("ReduceSum", node_.reshape(share(kBias), {2, -1}), {0}));
    const Values sums = body_.emit_all("Split", {sum}, Split{.axis = -1}, 4);
    const auto gate = [&](int64_t index, Expr c) {
      Expr total = body_.expr(sums[index]);
      if (node_.has_input(kPeepholes) && index < 3)
        total = total + c * inside(node_.gather(node_.reshape(share(kPeepholes), {3, -1}), node_.integer(index)));
      if (node_.attributes.has("clip")) {
        const float clip = node_.attributes.real("clip");
        total = body_.emit("Clip", {total}, Unary{.alpha = -clip, .beta = clip});
      }
      return activate(activations_[index / 3], total);
    };
    const Expr input_gate = gate(0, old_c);
    const Expr forget_gate = node_.attributes.flag("input_forget") ? 1 - input_gate : gate(2, old_c);
    const Expr c = forget_gate * old_c + input_gate * gate(3, old_c);
    const Expr h = gate(1, c) * activate(activations_[2], c);
    const auto give = [&](Expr fresh, Expr ended) {
      graph_->add_output(has_lengths ? *where(argument(carried + 1), fresh, ended) : *fresh);
    };
    give(h, old_h);
    give(c, old_c);
    if (attends_) give(attend(h), argument(2));
    give(h, number_like(h, 0));
  }

  ImportContext& node_;
  int64_t index_;
  const Recurrent::Activations& activations_;
  bool attends_;
  std::unique_ptr<Graph> graph_ = std::make_unique<Graph>();
  Builder body_{*graph_, node_.folding, node_.origin};
  Values captures_;
};

void expand_lstm(ImportContext& node) {
  node.ignore({"hidden_size"});
  const Recurrent layer = read_recurrence(node.attributes, kernels::CellKind::Lstm);

  Values results[3];
  for (size_t index = 0; index < layer.directions(); ++index) {
    const bool backwards = layer.direction == Recurrent::Direction::Reverse || index == 1;
    const Values outputs = Direction(node, static_cast<int64_t>(index), layer.activations[index]).expand(backwards);
    for (size_t slot = 0; slot < 3; ++slot) results[slot].push_back(node.unsqueeze(outputs[slot], {slot == 2 ? 1 : 0}));
  }
  node.set_outputs({node.concat(results[2], 1), node.concat(results[0]), node.concat(results[1])});
}

constexpr Importer kImporters[] = {
    {"AttnLSTM", 1, expand_lstm, kMicrosoftDomain},
    {"DynamicQuantizeLSTM", 1, expand_lstm, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> stepwise_lstm_importers() { return kImporters; }

}  // namespace tenrec
