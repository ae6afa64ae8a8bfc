#include "passes/placement.h"

#include <doctest/doctest.h>

#include "builder/builder.h"
#include "graph/verifier.h"
#include "mock_backend.h"

namespace tenrec {
namespace {

struct Placed {
  // The operators in order, with a star for those on the back end.
  std::string order(std::span<const Feedback> feedbacks = {}) {
    place(graph, {}, placement, feedbacks);
    verify(graph);
    std::string names;
    for (const Node& node : graph.nodes()) names += (names.empty() ? "" : " ") + node.op + (node.backend ? "*" : "");
    return names;
  }

  MockBackend backend{[](const Node& node) { return !node.is("Sin"); }};
  Placement placement{&backend};
  Graph graph;
  Builder builder{graph};
  Expr x = builder.expr(&graph.add_input({ElementType::Float32, Dims{Dim::symbol("batch"), 4}}));
};

TEST_CASE_FIXTURE(Placed, "the nodes of each back end come together, and so do the downloads between them") {
  const Expr first = builder.emit("Sin", {builder.emit("Tanh", {x})});
  const Expr second = builder.emit("Sin", {builder.emit("Exp", {x})});
  graph.add_output(*(first + second));
  CHECK(order() == "Upload Tanh* Exp* Download Download Sin Sin Upload Upload Add* Download");
}

TEST_CASE_FIXTURE(Placed, "shape arithmetic stays on the CPU and needs no transfer, and a view follows its input") {
  const Expr y = builder.emit("Tanh", {x});
  const Expr shape = builder.emit("Shape", {y}) * builder.ints({2, 1}) / builder.ints({1, 2});
  graph.add_output(*builder.emit("Exp", {builder.emit("Reshape", {y, shape})}));
  CHECK(order() == "Upload Tanh* Shape Mul Div Reshape* Exp* Download");
}

TEST_CASE_FIXTURE(Placed, "so does shape arithmetic in floats") {
  const Expr y = builder.emit("Tanh", {x});
  const Expr shape = builder.cast(builder.cast(builder.shape_of(y), ElementType::Float32) * 1.0, ElementType::Int64);
  graph.add_output(*builder.emit("Expand", {y, shape}));
  CHECK(order() == "Upload Tanh* Shape Cast Mul Cast Expand* Download");
}

TEST_CASE_FIXTURE(Placed, "a constant belongs to the back end that reads it") {
  const Expr product = x * 2.0;
  graph.add_output(*product);
  CHECK(order() == "Upload Mul* Download");
  CHECK(product->producer()->input(1)->backend == &backend);
}

TEST_CASE_FIXTURE(Placed, "light work between the CPU and the CPU makes no detour") {
  placement.is_thrifty = true;
  const Expr y = builder.emit("Sin", {builder.emit("Tanh", {builder.emit("Exp", {x})})});
  graph.add_output(*builder.emit("MatMul", {y, builder.emit("Neg", {y})}));
  CHECK(order() == "Exp Tanh Sin Upload Neg* MatMul* Download");
}

TEST_CASE_FIXTURE(Placed, "light work after the last round trip stays on the CPU") {
  placement.is_thrifty = true;
  const Expr y = builder.emit("Exp", {builder.emit("MatMul", {x, x})});
  graph.add_output(*builder.emit("Neg", {builder.emit("Sin", {y})}));
  CHECK(order() == "Upload MatMul* Exp* Download Sin Neg");
}

TEST_CASE_FIXTURE(Placed, "a back end that must pay gets a large product and not a small one") {
  placement.must_pay = true;
  int64_t side = 0;
  SUBCASE("small") { side = 64; }
  SUBCASE("large") { side = 1024; }
  Value* const square = &graph.add_input({ElementType::Float32, Dims{side, side}});
  graph.add_output(*builder.emit("MatMul", {square, square}));
  CHECK(order() == (side == 64 ? "MatMul" : "Upload MatMul* Download"));
}

TEST_CASE_FIXTURE(Placed, "state stays where it is computed") {
  graph.add_output(*builder.emit("Tanh", {x}));
  const Feedback feedback{.output = 0, .input = 0};
  CHECK(order({&feedback, 1}) == "Tanh*");
  CHECK(x->backend == &backend);
}

TEST_CASE_FIXTURE(Placed, "values go into and out of branches without a transfer") {
  const Expr y = builder.emit("Tanh", {x});
  std::vector<Subgraph> branches;
  for (const char* op : {"Exp", "Neg"}) {
    Graph& branch = *branches.emplace_back(op, std::make_unique<Graph>()).graph;
    branch.add_output(*Builder(branch).emit(op, {&branch.add_input(y->type)}));
  }
  Value* const condition = &graph.add_input({ElementType::Bool, Dims{}});
  Value* const chosen = builder.emit_with_subgraphs("If", {condition}, {y}, {}, 1, std::move(branches))[0];
  graph.add_output(*builder.emit("Abs", {chosen}));
  CHECK(order() == "Upload Tanh* If Abs* Download");
  for (const Subgraph& branch : chosen->producer()->subgraphs) CHECK(branch.graph->nodes().size() == 1);
}

}  // namespace
}  // namespace tenrec
