#include "passes/layout.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "ops/movement.h"
#include "passes/dead_code.h"
#include "passes/layout_rules.h"

namespace tenrec {
namespace {

// What a symbolic dimension is taken for when costs are compared.
constexpr double kTypicalSize = 64;

std::optional<Layout> permutation_of(const Node& node) {
  if (!node.is("Transpose") || !node.input(Transpose::kInput)->has_rank() || node.has_control_edges())
    return std::nullopt;
  return node.as<Transpose>().permutation_for(node.input(Transpose::kInput)->rank());
}

// The same layout for a value that gains leading axes of size 1, which go in front.
Layout widened(const Layout& layout, size_t rank) {
  const auto added = static_cast<int64_t>(rank - layout.size());
  Layout wide = axis_range(0, added);
  for (const int64_t axis : layout) wide.push_back(axis + added);
  return wide;
}

// The part of a layout that concerns a value of lower rank, if the missing axes are the first in memory too.
std::optional<Layout> narrowed(const Layout& layout, size_t rank) {
  const auto missing = static_cast<int64_t>(layout.size() - rank);
  Layout narrow;
  for (const int64_t axis : layout.slice(missing)) {
    if (axis < missing) return std::nullopt;
    narrow.push_back(axis - missing);
  }
  return narrow;
}

Dims widened(const Dims& dims, size_t rank) {
  Dims wide(rank - dims.size(), 1);
  wide.append(dims);
  return wide;
}

// The elements that a change of layout moves: none if only axes of size 1 change places.
double cost_of_change(const Dims& dims, const Layout& from, const Layout& to) {
  double count = 1;
  bool reorders = false;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    count *= dims[axis].is_number() ? static_cast<double>(dims[axis].number()) : kTypicalSize;
    for (size_t other = 0; other < axis; ++other) {
      reorders =
          reorders || (dims[axis] != 1 && dims[other] != 1 && (from[axis] < from[other]) != (to[axis] < to[other]));
    }
  }
  return reorders ? count : 0;
}

class LayoutPass {
 public:
  LayoutPass(Graph& graph, const Folding& folding) : graph_(graph), folding_(folding), notes_(graph.value_id_limit()) {}

  void run() {
    for (const Node* node = graph_.nodes().last(); node != nullptr; node = node->link.previous) note_wishes(*node);
    for (Node& node : graph_.nodes()) {
      Builder builder(graph_, folding_, node.origin, &node);
      place(builder, node);
    }
    const Values outputs = graph_.outputs();
    for (size_t slot = 0; slot < outputs.size(); ++slot) {
      const Node* producer = outputs[slot]->producer();
      Builder builder(graph_, folding_, producer == nullptr ? Origin() : producer->origin);
      graph_.set_output(slot, *as_declared(builder, *outputs[slot]));
    }
  }

 private:
  struct Held {
    Value* value;
    Layout layout;
  };
  struct Note {
    // The layout that its readers would like, if they care.
    std::optional<Layout> wish;
    // The first is how it was computed; none means as the graph says.
    std::vector<Held> forms;
    // For a Transpose's output: the value whose forms serve for it too, and its layout when that is held as declared.
    Value* alias = nullptr;
    Layout alias_layout;
  };

  void wish(const Value& value, const Layout& layout) {
    std::optional<Layout>& held = notes_[value.id()].wish;
    if (!held || is_identity(*held)) held = layout;
  }

  void note_wishes(const Node& node) {
    for (const Value* output : node.outputs()) {
      for (const Use& use : output->uses()) {
        if (use.node == nullptr && output->has_rank()) wish(*output, axis_range(0, output->rank()));
      }
    }
    const std::optional<Layout>& wanted = notes_[node.output()->id()].wish;
    if (const std::optional<Layout> permutation = permutation_of(node)) {
      if (wanted) wish(*node.input(Transpose::kInput), permuted(*wanted, inverse_permutation(*permutation)));
      return;
    }
    const size_t laid = laid_input_count(node);
    const std::optional<Layout> passed_on = laid > 0 && wanted ? input_layout(node, *wanted) : std::nullopt;
    for (size_t slot = 0; slot < node.input_count() && !node.is("Shape"); ++slot) {
      const Value* input = node.input(slot);
      if (input == nullptr || !input->has_rank()) continue;
      if (slot >= laid) {
        wish(*input, axis_range(0, input->rank()));
      } else if (passed_on && passed_on->size() == input->rank()) {
        wish(*input, *passed_on);
      }
    }
  }

  // A value as the Transpose of one that isn't a Transpose's output.
  Held root_of(Value& value) {
    const Note& note = notes_[value.id()];
    return note.alias != nullptr ? Held{note.alias, note.alias_layout} : Held{&value, axis_range(0, value.rank())};
  }

  std::vector<Held> forms_of(Value& value) {
    const Held root = root_of(value);
    std::vector<Held>& forms = notes_[root.value->id()].forms;
    if (forms.empty()) forms.push_back({root.value, axis_range(0, value.rank())});
    std::vector<Held> seen = forms;
    for (Held& form : seen) form.layout = permuted(form.layout, root.layout);
    return seen;
  }

  // The form from which `layout`, which may be of a higher rank, is the cheapest to reach.
  Held nearest_form(Value& value, const Layout& layout, double& cost) {
    Held nearest{};
    cost = std::numeric_limits<double>::infinity();
    for (const Held& form : forms_of(value)) {
      const Layout wide = widened(form.layout, layout.size());
      const double change = wide == layout ? -1 : cost_of_change(widened(value.dims(), layout.size()), wide, layout);
      if (change < cost) nearest = form;
      cost = std::min(cost, change);
    }
    cost = nearest.value->is_constant() ? 0 : std::max(cost, 0.0);
    return nearest;
  }

  Value* in_layout(Builder& builder, Value& value, const Layout& wanted) {
    const bool is_one_number = value.dims() == Dims(value.rank(), 1);
    const Layout layout = is_one_number ? axis_range(0, value.rank()) : narrowed(wanted, value.rank()).value_or(wanted);
    double cost = 0;
    const Held form = nearest_form(value, layout, cost);
    if (form.layout == layout) return form.value;
    const Expr wide = builder.unsqueeze(form.value, axis_range(0, layout.size() - value.rank()));
    Value* moved = builder.transpose(wide, permuted(widened(form.layout, layout.size()), inverse_permutation(layout)));
    if (layout.size() == value.rank()) {
      const Held root = root_of(value);
      notes_[root.value->id()].forms.push_back({moved, permuted(layout, inverse_permutation(root.layout))});
    }
    return moved;
  }

  Value* as_declared(Builder& builder, Value& value) {
    const Note& note = notes_[value.id()];
    return note.alias == nullptr && note.forms.empty() ? &value
                                                       : in_layout(builder, value, axis_range(0, value.rank()));
  }

  struct Choice {
    Layout input;
    Layout output;
    double cost = std::numeric_limits<double>::infinity();
  };

  // Of equally good choices the first stays, so a change of layout is put off until it is needed.
  void consider(const Node& node, size_t laid, const std::optional<Layout>& input, const std::optional<Layout>& output,
                Choice& best) {
    if (!input || !output) return;
    double total = 0;
    for (size_t slot = 0; slot < laid; ++slot) {
      double cost = 0;
      nearest_form(*node.input(slot), *input, cost);
      total += cost;
    }
    for (const Value* result : node.outputs()) {
      const std::optional<Layout>& wanted = notes_[result->id()].wish;
      if (wanted) total += cost_of_change(result->dims(), *output, *wanted);
    }
    if (total < best.cost) best = {*input, *output, total};
  }

  Choice choose(const Node& node, size_t laid) {
    size_t rank = 0;
    for (size_t slot = 0; slot < laid; ++slot) rank = std::max(rank, node.input(slot)->rank());
    Choice best;
    // A few inputs are candidates enough, and keep a wide Concat linear.
    for (size_t slot = 0; slot < std::min<size_t>(laid, 4); ++slot) {
      if (node.input(slot)->is_constant()) continue;
      const Layout input = widened(forms_of(*node.input(slot))[0].layout, rank);
      consider(node, laid, input, output_layout(node, input), best);
    }
    if (const std::optional<Layout>& wanted = notes_[node.output()->id()].wish) {
      consider(node, laid, input_layout(node, *wanted), wanted, best);
    }
    consider(node, laid, axis_range(0, rank), axis_range(0, node.output()->rank()), best);
    return best;
  }

  void place(Builder& builder, Node& node) {
    if (const std::optional<Layout> permutation = permutation_of(node)) {
      const Held root = root_of(*node.input(Transpose::kInput));
      notes_[node.output()->id()].alias = root.value;
      notes_[node.output()->id()].alias_layout = permuted(root.layout, *permutation);
      return;
    }
    if (node.is("Shape") && node.input(0)->has_rank() && !node.has_control_edges()) {
      const Held form = forms_of(*node.input(0))[0];
      node.set_input(0, form.value);
      if (is_identity(form.layout)) return;
      notes_[node.output()->id()].forms = {
          {builder.gather(builder.shape_of(form.value), builder.ints(form.layout)), {0}}};
      return;
    }
    const size_t laid = laid_input_count(node);
    const Choice choice = laid > 0 ? choose(node, laid) : Choice();
    Values inputs = node.inputs();
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] == nullptr) continue;
      inputs[slot] =
          slot < laid ? in_layout(builder, *inputs[slot], choice.input) : as_declared(builder, *inputs[slot]);
    }
    if (is_identity(choice.input) && is_identity(choice.output)) return node.set_inputs(inputs);

    builder.origin.transpose(choice.input);
    const Values held = emit_laid(builder, node, inputs, choice.input, choice.output);
    for (size_t slot = 0; slot < node.outputs().size(); ++slot) {
      const Value& output = *node.output(slot);
      const Layout layout = output.rank() == 0 ? Layout() : choice.output;
      // Inference may have made new symbols for dimensions that had some.
      if (!held[slot]->is_constant()) held[slot]->type.dims = held_dims(output.dims(), layout);
      notes_[output.id()].forms = {{held[slot], layout}};
    }
  }

  Graph& graph_;
  const Folding& folding_;
  std::vector<Note> notes_;  // For the values that the graph had at the start.
};

}  // namespace

void optimize_layout(Graph& graph, const Folding& folding) {
  bool has_transposes = false;
  for (const Node& node : graph.nodes()) has_transposes = has_transposes || node.is("Transpose");
  if (!has_transposes) return;
  LayoutPass(graph, folding).run();
  remove_dead_code(graph);
}

}  // namespace tenrec
