// Recurrent layers. Their states are variables, which carry over to the next run.
//
// They become Scans and not ONNX's LSTM, which can't clip the cell: converters give every Keras LSTM such a limit.
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"

namespace tenrec::tflite {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

// How an operator's inputs are laid out in time.
enum class Steps : uint8_t { One, TimeMajor, BatchMajor };

Steps steps_of(const Operation& op, int field, bool fallback = false) {
  return op.option<bool>(field, fallback) ? Steps::TimeMajor : Steps::BatchMajor;
}

// Between the operator's layout and [time, batch, features], in either direction.
Term time_major(Term x, Steps steps) { return steps == Steps::BatchMajor ? x.emitter->transpose(x, {1, 0, 2}) : x; }

Term optional_weights(Operation& op, size_t slot) { return op.has(slot) ? op.weights(slot) : Term(); }

// What feeds one direction of a layer.
struct Feed {
  Steps steps;
  size_t input = 0;
  size_t auxiliary_input = kAbsent;
  bool is_backwards = false;
};

// The inputs' share of a gate, for all steps in one product.
Term projected(Operation& op, const Feed& feed, size_t weights, size_t auxiliary_weights, Term bias) {
  const auto product = [&](size_t input, size_t slot) {
    return op.emit("MatMul", {time_major(op.input(input), feed.steps), op.transpose(op.weights(slot), {1, 0})});
  };
  const Term sum = with_bias(product(feed.input, weights), bias);
  return op.has(auxiliary_weights) ? sum + product(feed.auxiliary_input, auxiliary_weights) : sum;
}

// Runs a cell, whose first state is also its output, and stores its last states.
Term recur(Operation& op, const Feed& feed, const SmallVector<size_t>& state_slots, const Values& sequences,
           FunctionRef<Values(const Values&)> cell) {
  Values states;
  for (const size_t slot : state_slots) {
    Term state = op.input(slot);
    if (op.rank(slot) != 2) state = op.reshape(state, op.concat({op.size_of(sequences[0], -2), op.ints({-1})}));
    if (op.dim(slot, 0) == TensorInfo::kDynamic)
      state = op.expand(state, op.concat({op.size_of(sequences[0], -2), op.ints({1})}));
    states.push_back(state);
  }
  const auto step = [&](const Values& items) {
    Values next = cell(items);
    next.push_back(next[0]);
    return next;
  };
  Values all = states;
  all.append(sequences);
  const Values results = feed.steps == Steps::One ? step(all) : scan(op, states, sequences, feed.is_backwards, step);
  for (size_t index = 0; index < state_slots.size(); ++index) {
    const size_t slot = state_slots[index];
    op.update(slot, op.rank(slot) == 2 ? op.term(results[index]) : op.reshape(results[index], op.info(slot).shape));
  }
  return time_major(op.term(results.back()), feed.steps);
}

// Its slots, from `first` on, are the input's weights, the state's, the bias and the state.
Term run_rnn(Operation& op, const Feed& feed, size_t first, int8_t activation, size_t auxiliary_weights = kAbsent) {
  const Term shares = projected(op, feed, first, auxiliary_weights, op.weights(first + 2));
  return recur(op, feed, {first + 3}, {shares}, [&](const Values& items) -> Values {
    return {op.activated(dense(op.term(items[0]), op.weights(first + 1)) + op.term(items[1]), activation)};
  });
}

// The first slots of an LSTM's groups of inputs. Gates come in the order of `Gate`.
struct LstmSlots {
  size_t weights =
      1;  // Four for the input, four for the state, three peepholes, four biases, a projection and its bias.
  size_t states = 18;
  size_t norms = kAbsent;
  size_t auxiliary_weights = kAbsent;
};

// Quantised cells compute in floats too, and round only their states.
class Lstm {
 public:
  Lstm(Operation& op, const LstmSlots& slots)
      : op_(op), slots_(slots), first_gate_(op.has(slots.weights) ? kInput : kForget) {}

  Term run(const Feed& feed) {
    Values shares;
    for (size_t gate = first_gate_; gate < kGates; ++gate) {
      shares.push_back(saturated(projected(op_, feed, slots_.weights + gate, of_gate(slots_.auxiliary_weights, gate),
                                           is_normalized() ? Term() : bias(gate))));
    }
    return recur(op_, feed, {slots_.states, slots_.states + 1}, shares,
                 [&](const Values& items) { return step(items); });
  }

 private:
  enum Gate : uint8_t { kInput, kForget, kCell, kOutput, kGates };
  enum Offset : uint8_t { kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15, kProjectionBias };
  enum Option : uint8_t { kActivation, kCellClip, kProjectionClip };

  static size_t of_gate(size_t first, size_t gate) { return first == kAbsent ? kAbsent : first + gate; }
  bool is_normalized() const { return op_.has(of_gate(slots_.norms, kForget)); }
  Term bias(size_t gate) { return optional_weights(op_, slots_.weights + kBiases + gate); }
  Term activated(Term x) { return op_.activated(x, op_.option<int8_t>(kActivation)); }

  Term clipped(Term x, int field) {
    const auto limit = op_.option<float>(field);
    return limit > 0 ? op_.clip(x, -limit, limit) : x;
  }

  // A cell of integers has its sums in 16 bits, of which 12 are the fraction.
  Term saturated(Term sum) { return op_.info(0).coding && !is_normalized() ? op_.clip(sum, -8, 8) : sum; }

  // `items` are the two states, and the inputs' share of each gate.
  Term gate(const Values& items, size_t gate, Term cell) {
    constexpr double kEpsilon = 1e-8;
    const size_t recurrent = slots_.weights + kRecurrent + gate;
    const Term hidden = op_.term(items[0]);
    Term sum = op_.rank(recurrent) == 1 ? hidden * op_.weights(recurrent) : dense(hidden, op_.weights(recurrent));
    sum = sum + op_.term(items[2 + gate - first_gate_]);
    const size_t peephole = gate == kCell ? kAbsent : slots_.weights + kPeepholes + std::min<size_t>(gate, 2);
    if (op_.has(peephole)) sum = sum + cell * op_.weights(peephole);
    if (is_normalized())
      sum = with_bias(op_.emit("LayerNormalization", {sum, op_.weights(slots_.norms + gate)}, {{"epsilon", kEpsilon}}),
                      bias(gate));
    return gate == kCell ? activated(sum) : op_.emit("Sigmoid", {sum});
  }

  Values step(const Values& items) {
    const Term before = op_.term(items[1]);
    const Term forget = gate(items, kForget, before);
    const Term admit = first_gate_ == kInput ? gate(items, kInput, before) : 1 - forget;
    const Term cell =
        op_.rounded_like(slots_.states + 1, clipped(forget * before + admit * gate(items, kCell, before), kCellClip));
    Term hidden = gate(items, kOutput, cell) * activated(cell);
    if (op_.has(slots_.weights + kProjection)) {
      hidden = clipped(dense(hidden, op_.weights(slots_.weights + kProjection),
                             optional_weights(op_, slots_.weights + kProjectionBias)),
                       kProjectionClip);
    }
    return {op_.rounded_like(slots_.states, hidden), cell};
  }

  Operation& op_;
  LstmSlots slots_;
  size_t first_gate_;  // Without an input gate, the cell admits what it forgets.
};

void translate_rnn(Operation& op) { op.set_output(0, run_rnn(op, {Steps::One}, 1, op.option<int8_t>(0))); }
void translate_sequence_rnn(Operation& op) {
  op.set_output(0, run_rnn(op, {steps_of(op, 0)}, 1, op.option<int8_t>(1)));
}
void translate_sequence_lstm(Operation& op) { op.set_output(0, Lstm(op, {.norms = 20}).run({steps_of(op, 3)})); }

// The basic kernel has one matrix for the input, the last output and all gates, and leaves its states to the model.
void translate_basic_lstm(Operation& op) {
  const Term joined = op.concat({op.input(0), op.input(1)}, -1);
  const Term sums = dense(joined, op.weights(2), op.bias(3, 0, 2));
  const Values gates =
      op.emit_all("Split", {sums}, {{"axis", -1}, {"num_outputs", 4}}, SmallVector<ElementType>(4, sums->element()));
  const auto sigmoid = [&](size_t gate) { return op.emit("Sigmoid", {gates[gate]}); };
  const Term cell = sigmoid(0) * op.emit("Tanh", {gates[1]}) + sigmoid(2) * op.input(4);
  op.set_outputs({sigmoid(3) * op.emit("Tanh", {cell}), cell, joined, sums});
}

void translate_lstm(Operation& op) {
  if (op.option<int8_t>(3) != 0) return translate_basic_lstm(op);
  op.set_output(0, Lstm(op, {.norms = 20}).run({Steps::One}));
}

// An auxiliary input without weights of its own is the backward direction's input.
void run_both_ways(Operation& op, Steps steps, size_t auxiliary_input, bool has_auxiliary_weights, bool merges,
                   FunctionRef<Term(const Feed&)> run) {
  const Term forwards = run({steps, 0, auxiliary_input});
  const Term backwards =
      run({steps, op.has(auxiliary_input) && !has_auxiliary_weights ? auxiliary_input : 0, auxiliary_input, true});
  op.set_outputs(merges ? Values{op.concat({forwards, backwards}, -1)} : Values{forwards, backwards});
}

void translate_bidirectional_rnn(Operation& op) {
  enum { kIsTimeMajor, kActivation, kMerges };
  run_both_ways(op, steps_of(op, kIsTimeMajor), 9, op.has(10), op.option<bool>(kMerges), [&](const Feed& feed) {
    return run_rnn(op, feed, feed.is_backwards ? 5 : 1, op.option<int8_t>(kActivation), feed.is_backwards ? 11 : 10);
  });
}

void translate_bidirectional_lstm(Operation& op) {
  enum { kMerges = 3, kIsTimeMajor };
  constexpr LstmSlots kForwards{.weights = 1, .states = 35, .auxiliary_weights = 40};
  constexpr LstmSlots kBackwards{.weights = 18, .states = 37, .auxiliary_weights = 44};
  run_both_ways(op, steps_of(op, kIsTimeMajor, true), 39, op.has(41), op.option<bool>(kMerges),
                [&](const Feed& feed) { return Lstm(op, feed.is_backwards ? kBackwards : kForwards).run(feed); });
}

// Each filter keeps its last few features, and weighs them over time. `rank` filters add up to a unit.
void translate_svdf(Operation& op) {
  enum { kInput, kFeatureWeights, kTimeWeights, kBias, kState };
  const int64_t rank = op.option<int32_t>(0);
  const int64_t filters = op.size(kTimeWeights, 0);
  const int64_t memory = op.size(kTimeWeights, 1);
  require(rank > 0 && filters % rank == 0, "{} filters can't have rank {}", filters, rank);
  const Term features = op.rounded_like(kState, dense(op.input(kInput), op.weights(kFeatureWeights)));
  const Term kept = op.slice(op.reshape(op.input(kState), {-1, filters, memory}), 2, 1, INT64_MAX);
  const Term state = op.concat({kept, op.unsqueeze(features, {2})}, 2);
  op.update(kState, op.reshape(state, {-1, filters * memory}));
  const Term weighed = op.reshape(state * op.weights(kTimeWeights), {-1, filters / rank, rank * memory});
  const Term sum = with_bias(op.reduce("ReduceSum", weighed, {2}, false), optional_weights(op, kBias));
  // LiteRT's integer kernel leaves the activation to the output's range.
  op.info(kInput).coding ? op.set_output(0, sum) : op.finish(sum, 1);
}

constexpr Translator kTranslators[] = {
    {24, "RNN", translate_rnn},
    {35, "UNIDIRECTIONAL_SEQUENCE_RNN", translate_sequence_rnn},
    {46, "BIDIRECTIONAL_SEQUENCE_RNN", translate_bidirectional_rnn},
    {16, "LSTM", translate_lstm},
    {44, "UNIDIRECTIONAL_SEQUENCE_LSTM", translate_sequence_lstm},
    {52, "BIDIRECTIONAL_SEQUENCE_LSTM", translate_bidirectional_lstm},
    {27, "SVDF", translate_svdf},
};

}  // namespace

std::span<const Translator> recurrent_translators() { return kTranslators; }

}  // namespace tenrec::tflite
