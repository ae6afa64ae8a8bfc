#include "passes/round_trips.h"

#include <algorithm>

#include "graph/operator.h"
#include "ops/attention.h"
#include "ops/convolution.h"
#include "ops/recurrent.h"
#include "passes/transfers.h"

namespace tenrec {
namespace {

// In multiplications. A core does about twenty million in a millisecond.
constexpr float kCostOfRoundTrip = 4e7F;
constexpr float kCostOfStep = 2e5F;
constexpr float kGuessedSize = 64;

bool multiplies(const Node& node) {
  return find_epilogue(node) != nullptr || node.parameters.find<Attention>() != nullptr ||
         node.parameters.find<Recurrent>() != nullptr;
}

bool is_heavy(const Node& node) {
  for (const Subgraph& subgraph : node.subgraphs) {
    for (const Node& inner : subgraph.graph->nodes()) {
      if (is_heavy(inner)) return true;
    }
  }
  return node.backend != nullptr && multiplies(node);
}

bool reads_on_cpu(const Node& node, size_t slot) {
  if (node.definition->has(OpDef::kShapeOnly) || captures_in_place(node, slot)) return false;
  return node.backend == nullptr || node.definition->reads_elements_of(slot);
}

struct Note {
  size_t trips = 0;        // That must end before it can start.
  size_t heavy_trips = 0;  // The same for the latest heavy node that it depends on.
  bool follows_heavy = false;
  bool leads_to_heavy = false;
};

// By node id.
SmallVector<Note> note_trips(const Graph& graph) {
  SmallVector<Note> notes(graph.node_id_limit());
  for (const Node& node : graph.nodes()) {
    Note& note = notes[node.id()];
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      const Value* input = node.input(slot);
      if (input == nullptr) continue;
      const Note before = input->producer() == nullptr ? Note{.follows_heavy = true} : notes[input->producer()->id()];
      const bool is_costly = input->backend != nullptr && before.follows_heavy;
      const bool waits = is_costly && reads_on_cpu(node, slot);
      note.trips = std::max(note.trips, before.trips + (waits ? 1 : 0));
      note.heavy_trips = std::max(note.heavy_trips, before.heavy_trips);
      note.follows_heavy = note.follows_heavy || (is_costly && !waits);
    }
    if (is_heavy(node)) note = {.trips = note.trips, .heavy_trips = note.trips, .follows_heavy = true};
  }
  return notes;
}

void give_back(Node& node, CpuReason reason) {
  node.backend = nullptr;
  if (!node.definition->has(OpDef::kView)) node.cpu_reason = reason;
}

float guessed_count(const Value& value, size_t first_axis = 0) {
  float count = 1;
  for (size_t axis = first_axis; value.has_rank() && axis < value.rank(); ++axis) {
    const Dim dim = value.dims()[axis];
    count *= dim.is_number() ? static_cast<float>(dim.number()) : axis == 0 ? 1 : kGuessedSize;
  }
  return count;
}

float multiplications(const Node& node) {
  const Value& input = *node.input(Product::kInput);
  if (node.parameters.find<Recurrent>() != nullptr)
    return guessed_count(*node.output()) * guessed_count(*node.input(Recurrent::kStateWeights), 2);
  const bool convolves = node.parameters.find<Conv>() != nullptr;
  const float terms = convolves ? guessed_count(*node.input(Product::kWeights), 1)
                                : guessed_count(input, input.has_rank() ? input.rank() - 1 : 0);
  return guessed_count(*node.output()) * terms;
}

// The work that the CPU is spared, less what that costs.
float gain(const Graph& graph) {
  const SmallVector<Note> notes = note_trips(graph);
  float spared = 0;
  size_t trips = 0;
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) spared += gain(*subgraph.graph);
    if (node.backend == nullptr || node.definition->has(OpDef::kView)) continue;
    spared += (multiplies(node) ? multiplications(node) : guessed_count(*node.output())) - kCostOfStep;
    trips = std::max(trips, notes[node.id()].trips + 1);
  }
  return spared - static_cast<float>(trips) * kCostOfRoundTrip;
}

}  // namespace

void give_back_islands(Graph& graph) {
  // Each turn of a loop would be a round trip.
  for (Node& node : graph.nodes()) {
    if (node.subgraphs.empty() || node.definition->has(OpDef::kBranches) || is_heavy(node)) continue;
    node.cpu_reason = CpuReason::SavesTransfer;
    for (const Subgraph& body : node.subgraphs) give_back_all(*body.graph, CpuReason::SavesTransfer);
  }
  SmallVector<Note> notes = note_trips(graph);
  for (Node* node = graph.nodes().last(); node != nullptr; node = node->link.previous) {
    for (const Subgraph& subgraph : node->subgraphs) give_back_islands(*subgraph.graph);
    Note& note = notes[node->id()];
    bool is_read_on_cpu = false;
    for (const Value* output : node->outputs()) {
      for (const Use& use : output->uses()) {
        if (use.node == nullptr) continue;
        is_read_on_cpu = is_read_on_cpu || reads_on_cpu(*use.node, use.slot);
        note.leads_to_heavy = note.leads_to_heavy || is_heavy(*use.node) || notes[use.node->id()].leads_to_heavy;
      }
    }
    const bool is_detour = !note.follows_heavy && is_read_on_cpu;
    const bool is_leftover = note.trips > note.heavy_trips && !note.leads_to_heavy;
    if (node->backend != nullptr && (is_detour || is_leftover)) give_back(*node, CpuReason::SavesTransfer);
  }
}

bool pays_for_round_trips(const Graph& graph) { return gain(graph) > 0; }

void give_back_all(Graph& graph, CpuReason reason) {
  for (Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) give_back_all(*subgraph.graph, reason);
    if (node.backend != nullptr) give_back(node, reason);
  }
}

}  // namespace tenrec
