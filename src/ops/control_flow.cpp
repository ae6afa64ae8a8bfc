#include "graph/graph.h"
#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

// If(condition, captures...) has two subgraphs: then and else.
void infer_if(ShapeContext& context) {
  const Values then_outputs = context.node.subgraphs[0].graph->outputs();
  const Values else_outputs = context.node.subgraphs[1].graph->outputs();
  require(then_outputs.size() == context.output_count() && else_outputs.size() == context.output_count(),
          "it has {} outputs, but its branches have {} and {}", context.output_count(), then_outputs.size(),
          else_outputs.size());
  for (size_t output = 0; output < context.output_count(); ++output) {
    const Value* a = then_outputs[output];
    const Value* b = else_outputs[output];
    if (produced_by(a, "Fail") != nullptr) a = b;
    if (produced_by(b, "Fail") != nullptr) b = a;
    context.output(output) = common_type(a->type, b->type);
  }
}

void evaluate_if(DynamicContext& context) {
  context.run_subgraph(truth_of(context.input(0)) ? 0 : 1, context.inputs.subspan(1), context.outputs);
}

// Stands for a branch that can't work for the shapes that the model declares. It is an error only to take it.
void evaluate_fail(DynamicContext& context) {
  Error error(ErrorCode::InvalidInput, std::string(context.attributes.string("message")));
  error.node = context.attributes.string("node");
  throw error;
}

constexpr OpDef kOps[] = {
    {.name = "If", .infer = infer_if, .evaluate = evaluate_if},
    {.name = "Fail", .flags = OpDef::kImpure, .infer = [](ShapeContext&) {}, .evaluate = evaluate_fail},
};

}  // namespace

std::span<const OpDef> control_flow_ops() { return kOps; }

}  // namespace tenrec
