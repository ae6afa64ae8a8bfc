#pragma once

#include <memory>
#include <optional>

#include "builder/deferred_folds.h"
#include "builder/folding_budget.h"
#include "onnx/import/graph_importer.h"
#include "passes/pipeline.h"
#include "runtime/model/model.h"
#include "runtime/model/packing.h"

namespace tenrec {

// Makes a model out of its file in short steps, between which the host may do other things: it imports a few nodes,
// runs a pass, or packs a node's weights. After a step has thrown, it is of no further
// use.
class Loader {
 public:
  // `source` is let go as soon as it is imported, and its files when this is destroyed.
  Loader(std::unique_ptr<OnnxModel> source, const LoadOptions& options);

  // Gives the model after the last step, and null before.
  std::unique_ptr<Model> step();
  // Whether the last step found the back end busy with weights. The host then waits before the next.
  bool awaits_backend() const { return model_ != nullptr && model_->workspace_.awaits_backend; }
  // About what the heap must hold besides once the next step is done, as far as that is known.
  uint64_t later_bytes() const;

 private:
  void declare_inputs(const LoadOptions& options);
  void finish_import();
  void note_lengthened_state();
  void grow_in_place(const std::vector<Feedback>& feedbacks);
  void place_and_segment();
  std::unique_ptr<Model> finish();

  std::unique_ptr<OnnxModel> source_;
  std::unique_ptr<Model> model_;
  bool optimize_;
  Placement placement_;
  std::string last_position_of_;
  DeferredFolds deferred_folds_;
  FoldingBudget budget_;
  Folding folding_{&budget_, &deferred_folds_};

  // The stages, in order.
  std::optional<ImportSession> session_;
  std::optional<GraphImporter> importer_;
  std::optional<Pipeline> pipeline_;
  std::optional<Packer> packer_;
  bool is_packed_ = false;
};

// All the steps at once.
std::unique_ptr<Model> load_model(std::unique_ptr<OnnxModel> source, const LoadOptions& options);

}  // namespace tenrec
