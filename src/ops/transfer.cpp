// Upload and Download carry a tensor between the heap and a back end's memory. Placement inserts them.
#include "graph/backend.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

Step prepare_upload(StepContext& context) {
  return [backend = context.node.output()->backend, type = context.output().type(),
          count = context.output().count()](const Operands& io) { backend->upload(type, count, io.in(0), io.out()); };
}

Step prepare_download(StepContext& context) {
  return [backend = context.node.input(0)->backend, type = context.output().type(),
          count = context.output().count()](const Operands& io) { backend->download(type, count, io.in(0), io.out()); };
}

// Neither can be done while planning, as if they were impure.
constexpr OpDef kOps[] = {
    {.name = "Upload", .flags = OpDef::kImpure, .infer = infer_like_input, .prepare = prepare_upload},
    {.name = "Download", .flags = OpDef::kImpure, .infer = infer_like_input, .prepare = prepare_download},
};

}  // namespace

std::span<const OpDef> transfer_ops() { return kOps; }

}  // namespace tenrec
