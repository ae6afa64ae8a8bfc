#include "passes/table_switch.h"

namespace tenrec {

std::optional<int64_t> find_table_switch(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const Node* test = node.is("If") && node.capture_count == 0 ? produced_by(node.input(0), "Greater") : nullptr;
    if (test == nullptr || !is_integer(test->input(0)->element())) continue;
    const std::optional<double> length = test->input(1)->scalar();
    if (length > 1 && length < INT32_MAX) return static_cast<int64_t>(*length);
  }
  return std::nullopt;
}

}  // namespace tenrec
