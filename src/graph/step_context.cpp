#include "graph/step_context.h"

#include <algorithm>

#include "base/buffer.h"

namespace tenrec {

bool StepContext::is_view(size_t output) const {
  return std::any_of(aliases_.views.begin(), aliases_.views.end(),
                     [&](const Aliases::View& view) { return view.output == output; });
}

size_t StepContext::request_scratch(size_t bytes) {
  const size_t offset = round_up(needs.scratch_bytes, kBufferAlignment);
  needs.scratch_bytes = checked_size(uint64_t{offset} + bytes);
  return offset;
}

}  // namespace tenrec
