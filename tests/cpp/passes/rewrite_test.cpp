#include "passes/rewrite.h"

#include <doctest/doctest.h>

#include "graph/verifier.h"
#include "passes/dead_code.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

struct SpelledSilu {
  SpelledSilu() { graph.add_output(*(gate * x)); }

  bool fuses() {
    apply_rules(graph, {}, {function_rules()});
    verify(graph);
    return graph.outputs()[0]->producer()->is("Silu");
  }

  Graph graph;
  Builder builder{graph};
  Expr x = builder.expr(&graph.add_input({ElementType::Float32, Dims{Dim::symbol("batch"), 4}}));
  Expr gate = builder.emit("Sigmoid", {x});
};

TEST_CASE_FIXTURE(SpelledSilu, "a rule replaces its match, and what that leaves dead goes") {
  CHECK(fuses());
  CHECK(graph.nodes().size() == 1);
  CHECK(graph.outputs()[0]->dims() == x->dims());
}

TEST_CASE_FIXTURE(SpelledSilu, "nothing is rewritten whose inner value is an output") {
  graph.add_output(*gate);
  CHECK_FALSE(fuses());
}

TEST_CASE_FIXTURE(SpelledSilu, "nothing is rewritten that has a control edge, and the edge keeps its source alive") {
  Node& first = *builder.emit("Neg", {x})->producer();
  graph.add_control_edge(first, *gate->producer());
  sort_topologically(graph);
  CHECK_FALSE(fuses());
  remove_dead_code(graph);
  CHECK_FALSE(first.is_removed());
}

TEST_CASE_FIXTURE(SpelledSilu, "a rule that declines after building leaves no trace") {
  constexpr Rule kRules[] = {
      {"Sigmoid(x)", [](Match& match) -> Value* { return match.unsqueeze(match["x"] * 2.0, {0}); }}};
  apply_rules(graph, {}, {kRules});
  CHECK(graph.nodes().size() == 2);
  CHECK_NOTHROW(verify(graph));
}

TEST_CASE("shape arithmetic gives a reshape symbolic dimensions, and folds where it is constant") {
  Graph graph;
  Builder builder(graph);
  const Dim batch = Dim::symbol("batch");
  const Dim past = Dim::symbol("past");
  const Dim sequence = Dim::symbol("sequence");
  const Expr joined = builder.concat({&graph.add_input({ElementType::Float32, Dims{batch, past, 12}}),
                                      &graph.add_input({ElementType::Float32, Dims{batch, sequence, 12}})},
                                     1);
  const Expr heads = builder.size_of(joined, 2) / 4.0;
  CHECK(heads->scalar() == 3);
  const Expr shape = builder.concat({builder.size_of(joined, 0) * heads, builder.ints({-1, 4})});
  CHECK(builder.emit("Reshape", {joined, shape})->dims() == Dims{batch * 3, past + sequence, 4});
}

}  // namespace
}  // namespace tenrec
