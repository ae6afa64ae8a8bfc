#include "graph/graph.h"
#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

// The outputs are those of whichever subgraph runs.
void infer_branches(ShapeContext& context) {
  bool is_first = true;
  for (const Subgraph& branch : context.node.subgraphs) {
    const Values results = branch.graph->outputs();
    require(results.size() == context.output_count(), "it has {} outputs, but its {} has {}", context.output_count(),
            branch.name, results.size());
    if (produced_by(results[0], "Fail") != nullptr) continue;
    for (size_t index = 0; index < results.size(); ++index) {
      ValueType& output = context.output(index);
      output = is_first ? results[index]->type : common_type(output, results[index]->type);
    }
    is_first = false;
  }
}

// If(condition, captures...) has two subgraphs: then and else.
void evaluate_if(DynamicContext& context) {
  context.call = {truth_of(context.input(0)) ? 0U : 1U, context.inputs.subspan(1), context.outputs};
}

// ByRank(x, captures...) has a subgraph for each rank of x, from 0 up.
void evaluate_by_rank(DynamicContext& context) {
  const size_t rank = context.input(0).rank();
  if (rank >= context.node.subgraphs.size()) {
    fail(ErrorCode::Unsupported, "an input of rank {} needs its shape declared in the model", rank);
  }
  context.call = {rank, context.inputs.subspan(1), context.outputs};
}

// Stands for a branch that can't work for the shapes that the model declares. It is an error only to take it.
void evaluate_fail(DynamicContext& context) {
  Error error(ErrorCode::InvalidInput, std::string(context.attributes.string("message")));
  error.node = context.attributes.string("node");
  throw error;
}

// Its importer has set the types of the outputs, and the host checks its results against them.
void evaluate_host(DynamicContext& context) {
  context.call = {static_cast<size_t>(context.attributes.integer("function")), context.inputs, context.outputs};
}

void infer_nothing(ShapeContext&) {}

constexpr OpDef kOps[] = {
    {.name = "If", .flags = OpDef::kBranches, .infer = infer_branches, .evaluate = evaluate_if},
    {.name = "ByRank", .flags = OpDef::kBranches, .infer = infer_branches, .evaluate = evaluate_by_rank},
    {.name = "Fail", .flags = OpDef::kImpure, .infer = infer_nothing, .evaluate = evaluate_fail},
    {.name = "Host", .flags = OpDef::kImpure, .infer = infer_nothing, .evaluate = evaluate_host},
    // Reads the results of a node that others must follow, and so keeps them computed, and computed before it.
    {.name = "Barrier",
     .flags = OpDef::kImpure | OpDef::kEssential,
     .infer = infer_nothing,
     .evaluate = [](DynamicContext&) {}},
};

}  // namespace

std::span<const OpDef> control_flow_ops() { return kOps; }

}  // namespace tenrec
