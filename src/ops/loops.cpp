// Operators that run their body many times. Their first `carried` values go from one iteration to the next, and the
// body's other outputs are gathered. The importer has made the body's input types hold for every iteration.
#include <algorithm>

#include "graph/graph.h"
#include "ops/pieces.h"
#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

const Graph& body_of(const Node& node) { return *node.subgraphs[0].graph; }
size_t carried_count(const Node& node) { return static_cast<size_t>(node.attributes.integer("carried", 0)); }
size_t own_input_count(const Node& node) { return node.input_count() - node.capture_count; }

// An entry of a list that has one for each scan input or output, or else is absent.
int64_t setting(const Node& node, const char* name, size_t index) {
  const Ints& list = node.attributes.ints(name);
  return index < list.size() ? list[index] : 0;
}

// `length` is the number of iterations, and the carried values are the body's inputs from `first_carried` on.
void infer_outputs(ShapeContext& context, size_t first_carried, Dim length) {
  const Node& node = context.node;
  const size_t carried = carried_count(node);
  const Values results = body_of(node).outputs();
  // A dimension that arises in the body has no size if the body never runs.
  Dims lasting;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->has_rank()) lasting.append(input->dims());
  }
  for (size_t output = 0; output < results.size(); ++output) {
    if (output < carried) {
      context.output(output) = body_of(node).inputs()[first_carried + output]->type;
      continue;
    }
    context.set_type(output, results[output]->element());
    if (!results[output]->has_rank()) continue;
    Dims dims = without_symbols(results[output]->dims(), lasting);
    dims.insert(normalize_axis(setting(node, "scan_output_axes", output - carried), dims.size() + 1), length);
    context.set_dims(output, dims);
  }
}

// The size that a dimension has among the node's inputs, or else `fallback`.
int64_t size_of(const DynamicContext& context, Dim dim, int64_t fallback) {
  if (dim.is_number()) return dim.number();
  for (size_t slot = 0; slot < context.inputs.size(); ++slot) {
    const Value* input = context.node.input(slot);
    if (input == nullptr || !input->has_rank() || input->rank() != context.inputs[slot]->rank()) continue;
    for (size_t axis = 0; axis < input->rank(); ++axis) {
      if (input->dims()[axis] == dim) return context.inputs[slot]->shape()[axis];
    }
  }
  return fallback;
}

// Stands for a result of a body that never ran. What inference can't tell of its shape is as the file declares it.
Tensor outline_of_result(const DynamicContext& context, size_t output) {
  const Value& result = *body_of(context.node).outputs()[output];
  Ints shape = context.attributes.ints(text("declared {}", output));
  if (result.has_rank()) {
    if (shape.size() != result.rank()) shape = Ints(result.rank(), 0);
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = size_of(context, result.dims()[axis], shape[axis]);
  }
  return Tensor::outline(result.element(), shape);
}

// Runs a body again and again. Its inputs are the `arguments`, then the captures.
class Iterations {
 public:
  // Sets up the arguments for the iteration with this number, or returns false if there is none.
  using Prepare = Function<bool(std::vector<Tensor>& arguments, int64_t iteration)>;

  static void start(DynamicContext& context, size_t first_carried, size_t expected, Prepare prepare) {
    auto iterations = std::make_unique<Iterations>(context, first_carried, expected, std::move(prepare));
    iterations->call_or_finish();
    context.after_call = [iterations = std::move(iterations)] {
      iterations->take_results();
      iterations->call_or_finish();
    };
  }

  Iterations(DynamicContext& context, size_t first_carried, size_t expected, Prepare prepare)
      : context_(context),
        prepare_(std::move(prepare)),
        first_carried_(first_carried),
        carried_(carried_count(context.node)),
        arguments_(own_input_count(context.node)),
        results_(context.outputs.size()),
        pointers_(context.inputs),
        stacks_(results_.size(), Stack(expected)) {
    for (size_t index = 0; index < arguments_.size(); ++index) {
      if (context.has(index)) arguments_[index] = *context.inputs[index];
      pointers_[index] = &arguments_[index];
    }
  }

 private:
  void call_or_finish() {
    if (prepare_(arguments_, count_++)) {
      context_.call = {0, pointers_, results_};
      return;
    }
    for (size_t output = 0; output < results_.size(); ++output) {
      if (!is_read(output) || gathers_sequence(output)) continue;
      context_.outputs[output] = output < carried_ ? arguments_[first_carried_ + output] : stacked(output);
    }
  }

  void take_results() {
    for (size_t output = 0; output < results_.size(); ++output) {
      if (output < carried_) {
        arguments_[first_carried_ + output] = results_[output];
      } else if (gathers_sequence(output)) {
        context_.outputs[output] = context_.outputs[output].appended(results_[output]);
      } else if (is_read(output)) {
        stacks_[output].push(results_[output]);
      }
      results_[output].clear();  // So that the body can use the storage again.
    }
  }

  bool gathers_sequence(size_t output) const {
    return output >= carried_ && context_.node.output(output)->type.container == Container::Sequence;
  }
  bool is_read(size_t output) const { return !context_.node.output(output)->uses().empty(); }

  Tensor stacked(size_t output) const {
    const int64_t axis = setting(context_.node, "scan_output_axes", output - carried_);
    const bool reversed = setting(context_.node, "scan_output_directions", output - carried_) != 0;
    if (stacks_[output].size() > 0) return stacks_[output].finish(axis, reversed);
    const Tensor layer = outline_of_result(context_, output);
    Ints shape = layer.shape();
    shape.insert(normalize_axis(axis, shape.size() + 1), 0);
    return Tensor::uninitialized(layer.type(), shape);
  }

  DynamicContext& context_;
  Prepare prepare_;
  size_t first_carried_;
  size_t carried_;
  int64_t count_ = 0;
  std::vector<Tensor> arguments_;
  std::vector<Tensor> results_;
  SmallVector<const Tensor*> pointers_;
  std::vector<Stack> stacks_;
};

// Loop(limit, carried...) has a body that takes (iteration, carried...). With `conditional`, it stops once the first
// carried value is false.
void infer_loop(ShapeContext& context) {
  const bool counted = context.has_data(0) && !context.attributes.flag("conditional");
  infer_outputs(context, 1,
                counted ? std::max<int64_t>(integer_of(context.data(0), "the trip count"), 0) : context.unknown());
}

void evaluate_loop(DynamicContext& context) {
  const int64_t limit = context.has(0) ? integer_of(context.input(0), "the trip count") : INT64_MAX;
  const bool conditional = context.attributes.flag("conditional");
  const Ints counter_shape(body_of(context.node).inputs()[0]->rank(), 1);
  Iterations::start(context, 1, 1, [=](std::vector<Tensor>& arguments, int64_t iteration) {
    if (iteration >= limit || (conditional && !truth_of(arguments[1]))) return false;
    arguments[0].renew(ElementType::Int64, counter_shape);
    *arguments[0].as<int64_t>() = iteration;
    return true;
  });
}

// Scan(carried..., scanned...) has a body that takes (carried..., slices...).
void infer_scan(ShapeContext& context) {
  const size_t first = carried_count(context.node);
  Dim length = context.unknown();
  if (context.has_rank(first)) {
    length = context.dims(first)[normalize_axis(setting(context.node, "scan_input_axes", 0), context.rank(first))];
  }
  infer_outputs(context, 0, length);
}

void evaluate_scan(DynamicContext& context) {
  const Node& node = context.node;
  const size_t first = carried_count(node);
  SmallVector<size_t> axes;
  size_t length = 0;
  for (size_t input = first; input < own_input_count(node); ++input) {
    const Tensor& scanned = context.input(input);
    axes.push_back(normalize_axis(setting(node, "scan_input_axes", input - first), scanned.rank()));
    if (input == first) length = scanned.dim(axes.back());
    require(scanned.dim(axes.back()) == length, "the scan inputs have lengths of {} and {}", length,
            scanned.dim(axes.back()));
  }
  const Ints& directions = node.attributes.ints("scan_input_directions");
  Iterations::start(context, 0, length, [=, &context](std::vector<Tensor>& arguments, int64_t iteration) {
    const auto step = static_cast<size_t>(iteration);
    if (step == length) return false;
    for (size_t index = 0; index < axes.size(); ++index) {
      const size_t position = index < directions.size() && directions[index] != 0 ? length - 1 - step : step;
      arguments[first + index] = slice_of(context.input(first + index), axes[index], position);
    }
    return true;
  });
}

// The body takes an item of each input that is a sequence, and each other input whole.
void infer_sequence_map(ShapeContext& context) {
  const Values results = body_of(context.node).outputs();
  for (size_t output = 0; output < results.size(); ++output) {
    const ValueType& item = results[output]->type;
    require(item.container == Container::Tensor && !item.optional, "its body gives a {}, and not a tensor", item);
    context.output(output) = {.element = item.element, .dims = item.dims, .container = Container::Sequence};
  }
}

void evaluate_sequence_map(DynamicContext& context) {
  const size_t length = context.inputs[0]->items().size();
  for (size_t output = 0; output < context.outputs.size(); ++output) {
    context.outputs[output] = Tensor::sequence(context.node.output(output)->element(), {});
  }
  SmallVector<size_t> sequences;
  for (size_t input = 0; input < own_input_count(context.node); ++input) {
    if (context.node.input(input)->type.container != Container::Sequence) continue;
    const size_t size = context.inputs[input]->items().size();
    require(size == length, "the sequences have lengths of {} and {}", length, size);
    sequences.push_back(input);
  }
  Iterations::start(context, 0, 1, [=, &context](std::vector<Tensor>& arguments, int64_t iteration) {
    const auto step = static_cast<size_t>(iteration);
    if (step == length) return false;
    for (const size_t input : sequences) arguments[input] = context.inputs[input]->items()[step];
    return true;
  });
}

constexpr OpDef kOps[] = {
    {.name = "Loop", .infer = infer_loop, .evaluate = evaluate_loop},
    {.name = "Scan", .infer = infer_scan, .evaluate = evaluate_scan},
    {.name = "SequenceMap", .infer = infer_sequence_map, .evaluate = evaluate_sequence_map},
};

}  // namespace

std::span<const OpDef> loop_ops() { return kOps; }

}  // namespace tenrec
