#include "runtime/model/loader.h"

#include <algorithm>
#include <utility>

#include "base/aligned_blocks.h"
#include "graph/verifier.h"
#include "passes/growing_state.h"
#include "passes/last_position.h"
#include "passes/placeholder_state.h"
#include "passes/placement.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

constexpr size_t kNodesInStep = 8;

// Files reuse a dimension's name for sizes that differ, so no pass may take two inputs' dimensions to be equal.
ValueType with_unique_dims(ValueType type) {
  if (type.container != Container::Tensor) type.dims.reset();
  if (!type.dims) return type;
  for (Dim& dim : *type.dims) {
    if (!dim.is_number()) dim = Dim::unknown(dim.name());
  }
  return type;
}

// Importers and passes rely on an input's declared type.
void check_default(const Port& input) {
  const ValueType& type = input.type;
  const ValueType actual = type_of(input.fallback);
  require(type.container == Container::Tensor && type.element == actual.element &&
              !(type.dims && conflicts(*type.dims, *actual.dims)),
          "input \"{}\" is {}, but its initializer is {}", input.name, type, actual);
}

}  // namespace

Loader::Loader(std::unique_ptr<OnnxModel> source, const LoadOptions& options)
    : source_(std::move(source)),
      model_(new Model(*source_, options)),
      optimize_(options.optimize),
      placement_(options.placement),
      last_position_of_(options.last_position_of),
      budget_(source_->size_with_external_data()),
      session_(std::in_place, *source_, options.host_operators) {
  Values outputs;
  for (const Port& output : model_->signature_.outputs) outputs.push_back(source_->graph.find_value(output.name));
  importer_.emplace(*session_, folding_, source_->graph, outputs, model_->graph_);
  importer_->refuse_unknown_operators();
  importer_->admit_nodes();
  declare_inputs(options);
}

void Loader::declare_inputs(const LoadOptions& options) {
  for (Port& input : model_->signature_.inputs) {
    const Value* declared = source_->graph.find_value(input.name);
    importer_->substitute(*declared, model_->graph_.add_input(with_unique_dims(input.type), input.name));
    input.fallback = input.fallback.loaded();
    if (!input.fallback.is_none()) check_default(input);
    if (input.type.container == Container::Tensor && input.type.element == ElementType::Undefined) {
      fail(ErrorCode::InvalidModel, "input \"{}\" has no element type", input.name);
    }
    // With `outputs`, what they don't need is dropped, inputs too.
    input.is_needed = options.outputs.empty() || importer_->is_needed(declared);
  }
}

void Loader::finish_import() {
  const Values imported = importer_->run();
  Graph& graph = model_->graph_;
  Signature& signature = model_->signature_;
  for (size_t index = 0; index < imported.size(); ++index) {
    graph.add_output(*imported[index]);
    signature.refine_output(index, imported[index]->type);
  }
  importer_.reset();
  session_.reset();
  source_.reset();
  for (size_t index = 0; index < imported.size() && !last_position_of_.empty(); ++index) {
    if (signature.outputs[index].name == last_position_of_) keep_last_position(graph, folding_, index);
  }
  for (const auto [output, input] : signature.feedbacks) keep_state_in_place_of_placeholder(graph, input, output);
  note_lengthened_state();
  if (optimize_) {
    grow_in_place(signature.feedbacks);
    // A host keeps them on a back end itself, in the order that they are declared in.
    if (placement_.backend == nullptr) grow_in_place(signature.caches);
  }
  pipeline_.emplace(graph, folding_, Pipeline::Options{.optimize = optimize_, .keeps_codes = placement_.keeps_codes});
}

void Loader::note_lengthened_state() {
  const Values outputs = model_->graph_.outputs();
  for (const auto [output, input] : model_->signature_.feedbacks) {
    const Value& before = *model_->graph_.inputs()[input];
    const Value& after = *outputs[output];
    if (!before.has_rank() || !after.has_rank() || before.rank() != after.rank()) continue;
    for (size_t axis = 0; axis < before.rank(); ++axis) {
      const Dim added = after.dims()[axis] - before.dims()[axis];
      if (added != 0 && added.is_nonnegative()) model_->signature_.inputs[input].lengthened_axes.push_back(axis);
    }
  }
}

void Loader::grow_in_place(const std::vector<Feedback>& feedbacks) {
  Signature& signature = model_->signature_;
  for (const auto [output, input] : feedbacks) {
    Port& past = signature.inputs[input];
    Port& present = signature.outputs[output];
    const auto shares_output = [&](const Feedback& other) { return other.output == output; };
    if (!past.fallback.is_none() || std::count_if(feedbacks.begin(), feedbacks.end(), shares_output) > 1) continue;
    // A sliding cache would keep all its rows, which a host that handles it would notice.
    if (!past.is_state && produced_by(model_->graph_.outputs()[output], "SlideCache") != nullptr) continue;
    past.held_order = present.held_order = hold_growing_axis_first(model_->graph_, folding_, input, output);
  }
}

void Loader::place_and_segment() {
  Graph& graph = model_->graph_;
  Signature& signature = model_->signature_;
  if (placement_.backend != nullptr && !place(graph, folding_, placement_, signature.feedbacks))
    model_->workspace_.backend = nullptr;
  for (const auto [output, input] : signature.feedbacks)
    signature.inputs[input].backend = signature.outputs[output].backend = graph.inputs()[input]->backend;
#ifndef NDEBUG
  verify(graph);
#endif
  model_->program_ = std::make_unique<Program>(graph);
  packer_.emplace(graph, *model_->program_);
}

std::unique_ptr<Model> Loader::finish() {
  packer_.reset();
  deferred_folds_ = {};
  model_->weight_bytes_ = Buffer::total_bytes();
  model_->constant_strings_ = interned_count();
  leave_room_before_next_large_block();
  return std::move(model_);
}

std::unique_ptr<Model> Loader::step() {
  if (importer_) {
    if (!importer_->import_some(kNodesInStep)) finish_import();
  } else if (pipeline_) {
    if (!pipeline_->step()) pipeline_.reset();
  } else if (!packer_) {
    place_and_segment();
  } else if (model_->workspace_.run_backend()) {
    if (is_packed_) return finish();
    is_packed_ = !packer_->step();
  }
  return nullptr;
}

uint64_t Loader::later_bytes() const {
  constexpr uint64_t kBytesPerNode = 1300;
  if (importer_) return session_->nodes_to_import() * kBytesPerNode;
  return packer_ ? packer_->later_bytes() : 0;
}

std::unique_ptr<Model> load_model(std::unique_ptr<OnnxModel> source, const LoadOptions& options) {
  for (Loader loader(std::move(source), options);;) {
    if (std::unique_ptr<Model> model = loader.step()) return model;
  }
}

}  // namespace tenrec
