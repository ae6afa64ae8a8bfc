#include "cpu/operators.h"

namespace tenrec {
namespace {

// clang-format off
constexpr std::span<const CpuOp> (*kFamilies[])() = {
    cpu_matmul_ops,
};
// clang-format on

}  // namespace

CpuOp cpu_op(const OpDef& definition) {
  if (definition.prepare == nullptr && definition.evaluate == nullptr && !definition.has(OpDef::kView)) {
    for (const auto family : kFamilies) {
      for (const CpuOp& op : family()) {
        if (op.name == definition.name) return op;
      }
    }
  }
  return {definition.name, definition.pack, definition.packed_bytes, definition.prepare};
}

}  // namespace tenrec
