#include "graph/liveness.h"

#include <doctest/doctest.h>

namespace tenrec {
namespace {

// first → second → last, and a side branch of two nodes from first.
struct Fork {
  Fork() { graph.add_output(*last.output()); }

  Node& add(Value& input) { return graph.add_node("Op", {&input, nullptr}, {&graph.add_value()}); }

  Graph graph;
  Value& x = graph.add_input({});
  Node& first = add(x);
  Node& side = add(*first.output());
  Node& side_end = add(*side.output());
  Node& second = add(*first.output());
  Node& last = add(*second.output());
};

TEST_CASE_FIXTURE(Fork, "dead nodes come last first, unless one that stays or a control edge needs them") {
  const auto none = [](const Node&) { return false; };
  CHECK(dead_nodes(graph, none) == SmallVector<Node*>{&side_end, &side});
  CHECK(dead_nodes(graph, [&](const Node& node) { return &node == &side_end; }).empty());
  graph.add_control_edge(side, last);
  CHECK(dead_nodes(graph, none) == SmallVector<Node*>{&side_end});
}

TEST_CASE_FIXTURE(Fork, "a value that is given is needed, but its producer isn't") {
  Liveness liveness(graph, Values{second.output()});
  liveness.need(graph.outputs());
  CHECK(liveness.is_needed(last));
  CHECK(liveness.is_needed(*second.output()));
  CHECK_FALSE(liveness.is_needed(second));
  CHECK_FALSE(liveness.is_needed(x));
}

}  // namespace
}  // namespace tenrec
