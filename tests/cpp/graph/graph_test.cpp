#include "graph/graph.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "graph/printer.h"
#include "graph/verifier.h"

namespace tenrec {
namespace {

Node& add(Graph& graph, const std::string& name, const Values& inputs, Node* before = nullptr) {
  Node& node = graph.add_node("Op", inputs, {&graph.add_value(name + "_out")}, before);
  graph.name_node(node, name);
  return node;
}

std::string order_of(const Graph& graph) {
  std::string names;
  for (const Node& node : graph.nodes()) names += node.name();
  return names;
}

TEST_CASE("replacing uses moves every reader, the graph's outputs too") {
  Graph graph;
  Value& x = graph.add_input({}, "x");
  Node& a = add(graph, "a", {&x});
  const Node& b = add(graph, "b", {a.output(), nullptr, a.output()});
  graph.add_output(*a.output());
  CHECK_THROWS_AS(graph.remove(a), Error);

  graph.replace_uses(*a.output(), x);
  graph.remove(a);
  CHECK(b.inputs() == Values{&x, nullptr, &x});
  CHECK(graph.outputs() == Values{&x});
  CHECK(x.uses().size() == 3);
  CHECK(graph.find_node("a") == nullptr);
  CHECK(graph.find_value("a_out") == nullptr);
  CHECK(graph.find_node("b") == &b);
  CHECK_NOTHROW(verify(graph));
}

TEST_CASE("iteration goes on past removed nodes and visits those added ahead of it") {
  Graph graph;
  for (const char* name : {"a", "b", "c", "d"}) add(graph, name, {});
  std::string visited;
  for (Node& node : graph.nodes()) {
    visited += node.name();
    if (node.name() != "b") continue;
    for (const char* name : {"b", "c", "a"}) graph.remove(*graph.find_node(name));
    add(graph, "e", {}, graph.find_node("d"));
  }
  CHECK(visited == "abed");
}

TEST_CASE("control edges order nodes, and go with them") {
  Graph graph;
  Node& a = add(graph, "a", {});
  Node& b = add(graph, "b", {});
  graph.add_control_edge(b, a);
  CHECK_THROWS_WITH(verify(graph), doctest::Contains("must run after"));
  sort_topologically(graph);
  CHECK(order_of(graph) == "ba");

  ControlEdge& back = graph.add_control_edge(a, b);
  CHECK_THROWS_WITH(sort_topologically(graph), doctest::Contains("has a cycle"));
  graph.remove(back);
  graph.remove(b);
  CHECK_FALSE(a.has_control_edges());
  CHECK_NOTHROW(verify(graph));
}

TEST_CASE("a long chain in reverse order sorts without recursion") {
  Graph graph;
  Value* next = &graph.add_value();
  graph.add_output(*next);
  for (int count = 0; count < 50'000; ++count) {
    Value* input = &graph.add_value();
    graph.add_node("Op", {input}, {std::exchange(next, input)});
  }
  graph.define_input(*next);
  sort_topologically(graph);
  CHECK(graph.nodes().first()->input(0) == next);
  CHECK_NOTHROW(verify(graph));
}

TEST_CASE("the verifier finds undefined, late and foreign values") {
  Graph graph;
  Node& a = add(graph, "a", {&graph.add_value("ghost")});
  CHECK_THROWS_WITH(verify(graph), doctest::Contains("not defined"));
  a.set_input(0, add(graph, "b", {}).output());
  CHECK_THROWS_WITH(verify(graph), doctest::Contains("before it is computed"));
  Graph other;
  a.set_input(0, &other.add_input({}));
  CHECK_THROWS_WITH(verify(graph), doctest::Contains("another graph"));
}

TEST_CASE("fresh names avoid given ones, which are never changed") {
  Graph graph;
  graph.add_value("conv");
  graph.add_value("conv_2");
  CHECK(graph.names.fresh("conv") == "conv_1");
  CHECK(graph.names.fresh("conv") == "conv_3");
  CHECK(graph.names.fresh("pool") == "pool");
  CHECK_THROWS_AS(graph.add_value("conv"), Error);
}

TEST_CASE("attributes are typed") {
  const Attributes attributes{{"axis", -1}, {"alpha", 0.5}, {"mode", "edge"}};
  CHECK(attributes.integer("axis") == -1);
  CHECK(attributes.real("beta", 2) == 2);
  CHECK(attributes.choice("mode", {"constant", "edge"}) == 1);
  CHECK_THROWS_WITH(attributes.integer("alpha"), "attribute \"alpha\" is a float, but must be an integer");
  CHECK_THROWS_WITH(attributes.real("beta"), "attribute \"beta\" is missing");
}

TEST_CASE("the printer gives a line to each node, and escapes names") {
  Graph graph;
  Value& x = graph.add_input({ElementType::Float32, Dims{Dim::symbol("batch"), 2}}, "x");
  Node& node = add(graph, "a\n", {&x, &graph.add_constant(Tensor::of_ints(Ints{1, 2}))});
  node.attributes.set({"axis", -1});
  node.output()->type = x.type;
  graph.add_output(*node.output());
  CHECK(to_string(graph) ==
        "graph(%x: float32[batch, 2]) {\n"
        "  %\"a\\x0a_out\": float32[batch, 2] = Op(%x, int64[2] [1, 2]) {axis: -1}  # \"a\\x0a\"\n"
        "  return %\"a\\x0a_out\"\n"
        "}\n");
}

}  // namespace
}  // namespace tenrec
