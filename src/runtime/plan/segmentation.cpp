#include "runtime/plan/segmentation.h"

#include <algorithm>
#include <unordered_map>

#include "graph/node_key.h"

namespace tenrec {
namespace {

bool is_dynamic(const Node& node) { return node.definition->evaluate != nullptr; }

class Segmenter {
 public:
  explicit Segmenter(const Graph& graph) : notes_(graph.value_id_limit()), places_(graph.node_id_limit()) {}

  void add(const Node& node) {
    Instruction instruction{&node};
    if (segments_.empty() || is_dynamic(node) || after_dynamic_ || waits_for_elements(node)) segments_.emplace_back();
    after_dynamic_ = is_dynamic(node);
    SegmentCode& segment = segments_.back();

    bool plannable = node.backend == nullptr && !node.definition->has(OpDef::kImpure);
    for (const Value* input : node.inputs()) {
      instruction.operands.push_back(input == nullptr ? kAbsent : read(*input));
      plannable = plannable && (input == nullptr || notes_[input->id()].plannable);
    }
    for (const Value* output : node.outputs()) {
      instruction.operands.push_back(segment.tensor_count);
      notes_[output->id()] = {.segment = segments_.size(),
                              .id = segment.tensor_count++,
                              .plannable = plannable || node.definition->has(OpDef::kShapeOnly)};
    }
    instruction.first_twin = first_twin(instruction);
    places_[node.id()] = {segments_.size(), segment.instructions.size()};
    segment.instructions.push_back(std::move(instruction));
    for (size_t slot = 0; slot < node.input_count() && !is_dynamic(node); ++slot) {
      if (node.definition->reads_elements_of(slot)) need_while_planning(node.input(slot));
    }
  }

  std::vector<SegmentCode> finish() {
    for (size_t number = 1; number <= segments_.size(); ++number) {
      SegmentCode& segment = segments_[number - 1];
      for (const Instruction& instruction : segment.instructions) {
        const Node& node = *instruction.node;
        for (size_t index = 0; index < node.outputs().size(); ++index) {
          if (is_read_outside(*node.output(index), number)) {
            segment.outputs.push_back({node.output(index), instruction.outputs()[index]});
          }
        }
      }
    }
    return std::move(segments_);
  }

 private:
  // Segments are numbered from 1.
  struct Note {
    size_t segment = 0;  // The latest that has a number for the value.
    TensorId id = 0;
    size_t input = 0;        // Its place among that segment's inputs, if it comes from outside.
    bool plannable = false;  // Its elements can be had while that segment is planned.
  };
  struct Place {
    size_t segment = 0;
    size_t instruction = 0;
  };

  size_t first_twin(const Instruction& instruction) {
    const size_t own = segments_.back().instructions.size();
    NodeKey key(*instruction.node,
                [](NodeKey& key, const Value& input) { key.bytes += input.is_constant() ? 'c' : 'v'; });
    if (key.bytes.empty()) return own;
    key.add(Ints{std::ssize(segments_)});
    // A step may leave out an output that nothing reads.
    for (const Value* output : instruction.node->outputs()) key.bytes += output->uses().empty() ? '0' : '1';
    return first_twins_.try_emplace(key.bytes, own).first->second;
  }

  bool is_computed_here(const Value& value) const {
    return value.producer() != nullptr && places_[value.producer()->id()].segment == segments_.size();
  }

  bool is_read_outside(const Value& value, size_t segment) const {
    for (const Use& use : value.uses()) {
      if (use.node == nullptr || places_[use.node->id()].segment != segment) return true;
    }
    return false;
  }

  bool waits_for_elements(const Node& node) const {
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      const Value* input = node.input(slot);
      if (input == nullptr || !node.definition->reads_elements_of(slot)) continue;
      if (is_computed_here(*input) && !notes_[input->id()].plannable) return true;
    }
    return false;
  }

  TensorId read(const Value& value) {
    SegmentCode& segment = segments_.back();
    Note& note = notes_[value.id()];
    if (note.segment == segments_.size()) return note.id;
    // A plan may be keyed on the elements of a few integers, just to spare a cut.
    note = {segments_.size(), segment.tensor_count++, segment.inputs.size(),
            value.is_constant() || (value.backend == nullptr && could_be_shape(value))};
    if (!value.is_constant()) segment.inputs.push_back({&value, note.id, false});
    return note.id;
  }

  void need_while_planning(Value* wanted) {
    SegmentCode& segment = segments_.back();
    for (Values waiting{wanted}; !waiting.empty();) {
      const Value* value = waiting.back();
      waiting.pop_back();
      if (value == nullptr || value->is_constant()) continue;
      if (!is_computed_here(*value)) {
        segment.inputs[notes_[value->id()].input].elements_matter = true;
        continue;
      }
      Instruction& producer = segment.instructions[places_[value->producer()->id()].instruction];
      if (!producer.feeds_shapes && !producer.node->definition->has(OpDef::kShapeOnly))
        waiting.append(producer.node->inputs());
      producer.feeds_shapes = true;
    }
  }

  std::vector<Note> notes_;
  std::vector<Place> places_;
  std::vector<SegmentCode> segments_;
  std::unordered_map<std::string, size_t> first_twins_;
  bool after_dynamic_ = false;
};

}  // namespace

std::vector<SegmentCode> cut_into_segments(const Graph& graph) {
  Segmenter segmenter(graph);
  for (const Node& node : graph.nodes()) segmenter.add(node);
  return segmenter.finish();
}

}  // namespace tenrec
