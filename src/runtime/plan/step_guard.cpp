#include "runtime/plan/step_guard.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tenrec {

StepGuard::StepGuard(const Plan& plan, const Layout::Entry& entry, const Buffer& arena)
    : node_(*entry.instruction->node), arena_(arena) {
  if (node_.backend != nullptr || node_.is("Upload") || node_.is("Download")) return;
  for (const size_t number : plan.layout.moving_bases) {
    const Base& base = plan.layout.bases[number];
    if (base.kind == Base::Kind::Arena && base.memory == nullptr) __asan_poison_memory_region(arena.data(), base.bytes);
  }
  const Operands& operands = entry.operands;
  for (size_t index = 0; index < entry.instruction->operands.size(); ++index) {
    const Tensor& tensor = plan.preparation.tensors[entry.instruction->operands[index]];
    size_t bytes = tensor.bytes();
    if (index == operands.input_count && operands.wider_row_stride != 0 && bytes != 0) {
      const size_t row = tensor.dim(tensor.rank() - 1);
      bytes = ((tensor.count() / row - 1) * operands.wider_row_stride + row) * element_size(tensor.type());
    }
    allow(operands.addresses[index], bytes, index >= operands.input_count);
  }
  allow(operands.scratch_address, (*entry.work)->needs.scratch_bytes, true);

  static int garbage = 0;
  for (const Written& operand : written_) {
    bool holds_results = operands.wider_row_stride != 0;
    for (size_t index = 0; index < operands.input_count; ++index) {
      const std::byte* const input = operands.addresses[index];
      const size_t bytes = plan.preparation.tensors[entry.instruction->operands[index]].bytes();
      holds_results = holds_results || (input != nullptr && input < operand.end && operand.start < input + bytes);
    }
    if (!holds_results) std::memset(operand.start, ++garbage, operand.end - operand.start);
  }
}

void StepGuard::allow(std::byte* start, size_t bytes, bool is_written) {
  if (start == nullptr) return;
  if (start >= arena_.data() && start <= arena_.data() + arena_.size())
    __asan_unpoison_memory_region(start, bytes + kBufferSlack);
  if (!is_written) return;
  written_.push_back({start, start + bytes, {}});
  std::copy_n(start + bytes, kBufferSlack, written_.back().slack.begin());
}

StepGuard::~StepGuard() {
  __asan_unpoison_memory_region(arena_.data(), arena_.size());
  for (const Written& operand : written_) {
    for (size_t offset = 0; offset < kBufferSlack; ++offset) {
      const std::byte* const address = operand.end + offset;
      const auto holds_it = [&](const Written& other) { return address >= other.start && address < other.end; };
      if (*address == operand.slack[offset] || std::any_of(written_.begin(), written_.end(), holds_it)) continue;
      std::fprintf(stderr, "FAULT: %s wrote past the end of an operand\n", node_.op.c_str());
      std::abort();
    }
  }
}

}  // namespace tenrec
#endif
