#include "graph/op_parameters.h"

#include <doctest/doctest.h>

#include <optional>
#include <set>

#include "graph/graph.h"
#include "graph/node_key.h"
#include "graph/printer.h"

namespace tenrec {
namespace {

struct Inner {
  float alpha = 0;
  std::optional<int64_t> limit;
};
TENREC_FIELDS(Inner, alpha, limit)

struct Outer {
  Ints before;
  Ints after;
  Inner inner;
  ElementType to = ElementType::Float32;
  bool flag = false;
};
TENREC_FIELDS(Outer, before, after, inner, to, flag)

struct NodeWith {
  explicit NodeWith(const Outer& parameters) { node.parameters = OpParameters(&kParameterType<Outer>, &parameters); }

  std::string key() const {
    return NodeKey(node, [](NodeKey&, const Value&) {}).bytes;
  }

  Graph graph;
  Node& node = graph.add_node("Op", {}, {&graph.add_value("y")});
};

TEST_CASE("nodes have one key just if all the fields of their parameters are equal") {
  const Outer variants[] = {{},
                            {.before = {1}},
                            {.after = {1}},
                            {.after = {2}},
                            {.inner = {.alpha = -0.0F}},
                            {.inner = {.limit = 0}},
                            {.to = ElementType::Int8},
                            {.flag = true}};
  std::set<std::string> keys;
  for (const Outer& variant : variants) {
    CHECK(NodeWith(variant).key() == NodeWith(variant).key());
    keys.insert(NodeWith(variant).key());
  }
  CHECK(keys.size() == std::size(variants));
}

TEST_CASE("a copy of parameters is of the same type, and changes alone") {
  const OpParameters defaults(&kParameterType<Outer>, nullptr);
  OpParameters copy;
  CHECK(copy.find<Outer>() == nullptr);
  copy = defaults;
  copy.as<Outer>().before = Ints(20, 1);
  CHECK(copy.find<Inner>() == nullptr);
  CHECK(copy.find<Outer>()->to == ElementType::Float32);
  CHECK(defaults.as<Outer>().before.empty());
}

TEST_CASE("the printer shows parameters by name") {
  const NodeWith example({.before = {1, 2}, .inner = {.alpha = 0.5, .limit = 3}, .flag = true});
  CHECK(to_string(example.graph)
            .contains("Op() {before: [1, 2], after: [], inner: {alpha: 0.5, limit: [3]}, to: float32, flag: 1}\n"));
}

}  // namespace
}  // namespace tenrec
