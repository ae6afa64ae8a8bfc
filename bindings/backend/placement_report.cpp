#include "bindings/backend/placement_report.h"

#include <algorithm>

#include "bindings/conversions.h"
#include "graph/operator.h"

namespace tenrec::bindings {
namespace {

val reason_for(const Node& node, const ScriptBackend& backend) {
  switch (node.cpu_reason) {
    case CpuReason::SizesItsOutputs:
      return val(node.is("Host")          ? "it is written in JavaScript"
                 : node.subgraphs.empty() ? "the sizes of its results depend on the data"
                                          : "the CPU steers control flow");
    case CpuReason::NotNumbers: return val("it works on strings, sequences or maps");
    case CpuReason::SavesTransfer: return val("moving its operands would cost more than its work");
    case CpuReason::LittleWork: return val("the model has too little work to pay for a round trip");
    default: return backend.refusal(node);
  }
}

struct Tally {
  void add(const Graph& graph) {
    SmallVector<bool> follows_from_shapes(graph.value_id_limit());
    for (const Node& node : graph.nodes()) {
      for (const Subgraph& subgraph : node.subgraphs) add(*subgraph.graph);
      const Values inputs = node.inputs();
      const bool is_planned =
          node.definition->has(OpDef::kShapeOnly) || std::all_of(inputs.begin(), inputs.end(), [&](const Value* input) {
            return input == nullptr || input->is_constant() || follows_from_shapes[input->id()];
          });
      for (const Value* output : node.outputs())
        follows_from_shapes[output->id()] =
            is_planned && node.backend == nullptr && !node.definition->has(OpDef::kImpure);
      const bool is_step = !node.definition->has(OpDef::kView) && !node.is("Upload") && !node.is("Download") &&
                           node.cpu_reason != CpuReason::ShapeArithmetic &&
                           (node.outputs().empty() || !follows_from_shapes[node.output()->id()]);
      if (is_step) add(node);
    }
  }

  void add(const Node& node) {
    ++(node.backend != nullptr ? gpu : cpu);
    if (node.backend != nullptr || backend == nullptr) return;
    val entry = val::object();
    entry.set("node", node.origin.name);
    entry.set("op", node.is("Host") ? node.origin.op : node.op);
    entry.set("reason", reason_for(node, *backend));
    on_cpu.call<void>("push", entry);
  }

  const ScriptBackend* backend;
  unsigned gpu = 0;
  unsigned cpu = 0;
  val on_cpu = val::array();
};

}  // namespace

val report_placement(const Graph& graph, const ScriptBackend* backend) {
  Tally tally{backend};
  tally.add(graph);
  val report = val::object();
  report.set("gpu", tally.gpu);
  report.set("cpu", tally.cpu);
  report.set("onCpu", tally.on_cpu);
  return report;
}

}  // namespace tenrec::bindings
