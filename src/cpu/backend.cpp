#include "cpu/backend.h"

#include <cstring>

#include "cpu/operators.h"

namespace tenrec {
namespace {

class CpuBackend final : public Backend {
 public:
  Memory* memory() override { return nullptr; }
  bool supports(const Node& /*node*/) const override { return true; }

  std::optional<size_t> packed_bytes(const Node& node) const override {
    const CpuOp op = cpu_op(*node.definition);
    if (op.pack == nullptr) return std::nullopt;
    try {
      return op.packed_bytes == nullptr ? 0 : op.packed_bytes(node);
    } catch (const Error&) {
      return 0;  // Packing will say so, with the node's name.
    }
  }

  void pack(PackContext& context) override {
    if (const auto pack = cpu_op(*context.node.definition).pack) pack(context);
  }

  Step prepare(StepContext& context) override { return cpu_op(*context.node.definition).prepare(context); }
  bool run() override { return true; }
  void abandon() override {}

  void upload(const Transfer& transfer) override {
    std::memcpy(transfer.to, transfer.from, transfer.count * element_size(transfer.type));
  }
  void download(const Transfer& transfer) override { upload(transfer); }
};

constinit CpuBackend cpu;

}  // namespace

Backend& cpu_backend() { return cpu; }

}  // namespace tenrec
