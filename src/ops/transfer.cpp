// Upload and Download carry a tensor between the heap and a back end's memory. Placement inserts them.
#include "graph/backend.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

Step prepare_transfer(StepContext& context) {
  const bool uploads = context.node.is("Upload");
  return [uploads, backend = (uploads ? context.node.output() : context.node.input(0))->backend,
          type = context.output().type(), count = context.output().count(),
          port = context.attributes.integer("port", Transfer::kNoPort)](const Operands& io) {
    const Transfer transfer{type, count, io.in(0), io.out(), port};
    uploads ? backend->upload(transfer) : backend->download(transfer);
  };
}

// Neither can be done while planning, as if they were impure.
constexpr OpDef kOps[] = {
    {.name = "Upload", .flags = OpDef::kImpure, .infer = infer_like_input, .prepare = prepare_transfer},
    {.name = "Download", .flags = OpDef::kImpure, .infer = infer_like_input, .prepare = prepare_transfer},
};

}  // namespace

std::span<const OpDef> transfer_ops() { return kOps; }

}  // namespace tenrec
