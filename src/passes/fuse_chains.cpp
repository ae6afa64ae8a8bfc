#include "passes/fuse_chains.h"

#include <algorithm>

#include "builder/builder.h"
#include "kernels/elementwise/broadcast.h"
#include "ops/chain.h"
#include "ops/quantization.h"
#include "passes/dead_code.h"

namespace tenrec {
namespace {

bool is_chainable(const Node& node) {
  return node.definition != nullptr && !node.has_control_edges() && as_chain_step(node);
}

// A step holds the scale and the zero point itself.
Values operands_of(const Node& node) {
  return node.is("Quantize") || node.is("Dequantize") ? Values{node.input(Quantize::kInput)} : node.inputs();
}

// Whether `value` is known not to be broadcast to `result`. If it were, its work would be done many times over.
bool is_full_size(const Value& value, const Value& result) {
  if (!value.has_rank() || !result.has_rank() || value.rank() > result.rank()) return false;
  Dims padded(result.rank() - value.rank(), 1);
  padded.append(value.dims());
  return padded == result.dims();
}

size_t position_of(const Value* value, const Values& values) {
  return std::find(values.begin(), values.end(), value) - values.begin();
}

// Grows from the node that gives the result towards the graph's inputs. Its size is bounded, and so is its cost.
class Group {
 public:
  explicit Group(Node& last) : nodes_{&last}, inputs_(with_inputs_of(last, {})) {
    for (size_t index = 0; index < inputs_.size() && nodes_.size() < kernels::kMaxChainSteps;) {
      // A new member may be the last outside reader of an input that was passed over.
      index = is_read_only_inside(*inputs_[index]) && absorb(index) ? 0 : index + 1;
    }
    // To dequantise again costs less than to read the floats.
    for (size_t index = inputs_.size(); index-- > 0 && nodes_.size() < kernels::kMaxChainSteps;) {
      if (produced_by(inputs_[index], "Dequantize") != nullptr) absorb(index);
    }
  }

  void fuse(Graph& graph, const Folding& folding) const {
    if (nodes_.size() < 2) return;
    Values operands = inputs_;
    Chain chain;
    for (size_t index = nodes_.size(); index-- > 0;) {
      const Node& node = *nodes_[index];
      kernels::ChainStep step = *as_chain_step(node);
      const Values read = operands_of(node);
      step.a = position_of(read[0], operands);
      step.b = position_of(read[std::min<size_t>(1, read.size() - 1)], operands);
      step.c = position_of(read.back(), operands);
      chain.steps.push_back(step);
      operands.push_back(node.output());
    }
    Node& last = *nodes_[0];
    Value& result = *Builder(graph, folding, first_to_broadcast().origin, &last).emit("Chain", inputs_, chain).value;
    if (!result.is_constant()) result.type = last.output()->type;
    graph.replace_uses(*last.output(), result);
    remove_if_dead(last);
  }

 private:
  // If the chain's operands don't fit one another, this is most likely the node that refuses them. Else it is the last.
  const Node& first_to_broadcast() const {
    for (size_t index = nodes_.size() - 1; index > 0; --index) {
      const Node& node = *nodes_[index];
      const Value* other = node.input(1);
      if (other != nullptr && other->has_rank() && product(other->dims()) != 1 &&
          other->type.dims != node.input(0)->type.dims)
        return node;
    }
    return *nodes_[0];
  }

  static Values with_inputs_of(const Node& node, Values values) {
    for (Value* input : operands_of(node)) {
      if (!values.contains(input)) values.push_back(input);
    }
    return values;
  }

  bool is_read_only_inside(const Value& value) const {
    size_t reads = 0;
    for (const Node* node : nodes_) {
      for (const Value* input : node->inputs()) reads += input == &value ? 1 : 0;
    }
    return reads == value.uses().size();
  }

  bool absorb(size_t input) {
    const Value& value = *inputs_[input];
    Node* producer = value.producer();
    if (producer == nullptr || !is_chainable(*producer)) return false;
    if (!is_full_size(value, *nodes_[0]->output())) return false;
    Values inputs = with_inputs_of(*producer, inputs_);
    inputs.erase(input);
    if (inputs.size() > kernels::kMaxBroadcastInputs) return false;
    inputs_ = inputs;
    nodes_.push_back(producer);
    return true;
  }

  SmallVector<Node*> nodes_;  // Each before those that it reads from.
  Values inputs_;
};

}  // namespace

void fuse_chains(Graph& graph, const Folding& folding) {
  SmallVector<Node*> nodes;
  for (Node& node : graph.nodes()) nodes.push_back(&node);
  for (size_t index = nodes.size(); index-- > 0;) {
    if (!nodes[index]->is_removed() && is_chainable(*nodes[index])) Group(*nodes[index]).fuse(graph, folding);
  }
}

}  // namespace tenrec
