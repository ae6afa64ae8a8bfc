// Bounded(indices, limit) passes on int64 indices that are all from 0 to below the one limit, and fails otherwise.
// Expansions use it where a gather would count a negative index from the end, or would report a derived one.
#include <algorithm>

#include "ops/registry.h"

namespace tenrec {
namespace {

Step prepare_bounded(StepContext& context) {
  return [what = context.attributes.string("what"), count = context.output().count()](const Operands& io) {
    const int64_t limit = std::max<int64_t>(*io.in<int64_t>(1), 0);
    for (size_t at = 0; at < count; ++at) {
      const int64_t index = io.in<int64_t>(0)[at];
      if (index < 0 || index >= limit) {
        fail(ErrorCode::InvalidInput, "{} {} is out of the range from 0 to {}", what, index, limit - 1);
      }
      io.out<int64_t>()[at] = index;
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "Bounded", .in_place_inputs = slots(0), .infer = infer_like_input, .prepare = prepare_bounded}};

}  // namespace

std::span<const OpDef> bounds_ops() { return kOps; }

}  // namespace tenrec
