#include "runtime/workspace.h"

#include "base/text.h"

namespace tenrec {

void Profiler::time(const Node& node, FunctionRef<void()> work) {
  const double start = clock_();
  work();
  const double milliseconds = clock_() - start;
  entries.push_back({.node = node.origin.name, .op = node.op, .milliseconds = milliseconds});
}

std::string describe_shapes(std::span<const Tensor* const> inputs, std::span<const Tensor> outputs) {
  std::string out;
  for (const Tensor* input : inputs) {
    if (input != nullptr) out += text(out.empty() ? "{}" : ", {}", input->shape());
  }
  for (const Tensor& output : outputs) out += text(&output == outputs.data() ? " -> {}" : ", {}", output.shape());
  return out;
}

}  // namespace tenrec
