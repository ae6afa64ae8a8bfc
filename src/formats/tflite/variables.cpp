#include "formats/tflite/variables.h"

#include "formats/annotations.h"
#include "formats/tflite/weights.h"

namespace tenrec::tflite {
namespace {

Tensor zeros_like(const TensorInfo& info) {
  for (const int64_t size : info.shape) require(size >= 0, "variable \"{}\" has shape {}", info.name, info.shape);
  const Ints& zero_points = info.coding.zero_points;
  return filled(info.type, info.shape, zero_points.empty() ? 0 : static_cast<double>(zero_points[0]));
}

}  // namespace

Value* Variables::read(Resource& variable) {
  if (const auto found = entries_.find(variable.number); found != entries_.end()) return found->second.now;
  if (start_scope_ == nullptr) return outer_->read(variable);
  Value* const start = &draft_.add_value(*start_scope_, variable.name, variable.declared->type);
  entries_[variable.number] = {&variable, start, start};
  return start;
}

void Variables::assign(Resource& variable, Value* value) {
  if (start_scope_ != nullptr) read(variable);
  Entry& entry = entries_[variable.number];
  entry.variable = &variable;
  entry.now = value;
}

void Variables::become_state(Metadata& metadata) {
  // One variable may be left with what another held at the start.
  std::map<size_t, Value*> next;
  for (const auto& [number, entry] : entries_) {
    if (entry.now != entry.start) next[number] = Emitter(draft_, entry.start->name()).emit("Identity", {entry.now});
  }
  for (const auto& [number, entry] : entries_) {
    Value& start = *entry.start;
    if (start.uses().empty()) continue;
    const Resource& variable = *entry.variable;
    const bool is_stored = variable.initial != nullptr && variable.initial->is_constant();
    const Tensor initial = is_stored ? variable.initial->initializer : zeros_like(*variable.declared);
    draft_.file().spend_on_weights(weight_bytes(initial));
    if (variable.initial != nullptr && !is_stored) {
      start_from_computed({entry.variable, &start, next[number]}, initial, metadata);
    } else if (next[number] == nullptr) {
      start.graph().define_constant(start, initial);
    } else {
      add_state(start, initial, next[number], metadata);
      const Ints& dims = variable.declared->dims;
      for (size_t axis = 0; axis < dims.size() && dims.size() == initial.rank(); ++axis) {
        if (dims[axis] == TensorInfo::kDynamic)
          (*start.type.dims)[axis] = (*next[number]->type.dims)[axis] = Dim::unknown();
      }
    }
  }
  sort_topologically(*start_scope_->graph);
}

void Variables::add_state(Value& input, const Tensor& initial, Value* next, Metadata& metadata) {
  Graph& graph = input.graph();
  graph.define_input(input);
  input.type = next->type = type_of(initial);
  input.initializer = initial;
  graph.rename(*next, draft_.fresh_name(input.name() + "_next"));
  graph.add_output(*next);
  annotate_state(metadata, input.name(), next->name());
}

// An initializer can't hold what is computed, so a second state tells the first run from the others.
void Variables::start_from_computed(const Entry& entry, const Tensor& zeros, Metadata& metadata) {
  Emitter emitter(draft_, entry.start->name());
  Value* first = entry.variable->initial;
  if (entry.now != nullptr) {
    Value& stored = draft_.add_value(*start_scope_, emitter.label + "_stored", zeros.type());
    Value& has_run = draft_.add_value(*start_scope_, emitter.label + "_is_set", ElementType::Bool);
    add_state(stored, zeros, entry.now, metadata);
    add_state(has_run, filled(ElementType::Bool, {}, 0),
              emitter.emit("Identity", {emitter.number(ElementType::Bool, 1)}), metadata);
    first = emitter.where(&has_run, &stored, first);
  }
  start_scope_->graph->replace_uses(*entry.start, *first);
}

}  // namespace tenrec::tflite
