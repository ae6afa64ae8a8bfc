#include "runtime/plan/profiler.h"

#include "base/text.h"

namespace tenrec {

void Profiler::end_step(const Node& node, std::span<const Tensor* const> inputs, std::span<const Tensor> outputs) {
  const double milliseconds = clock_() - start_;
  std::string shapes;
  for (const Tensor* input : inputs) {
    if (input != nullptr) shapes += text(shapes.empty() ? "{}" : ", {}", input->shape());
  }
  for (const Tensor& output : outputs) shapes += text(&output == outputs.data() ? " -> {}" : ", {}", output.shape());
  entries.push_back({node.origin.name, node.is("Host") ? node.origin.op : node.op, shapes, milliseconds,
                     node.backend != nullptr && !node.is("Upload")});
}

}  // namespace tenrec
