#include "runtime/plan/plan.h"

#include <doctest/doctest.h>

#include "builder/builder.h"
#include "runtime/plan/segmentation.h"

namespace tenrec {
namespace {

// Layers whose work on `token` never changes, and one step in each that reads all of a `past` that does.
struct Decoder {
  static constexpr size_t kLayers = 4;

  Decoder() {
    Builder builder(graph);
    Expr hidden = builder.expr(&token);
    for (size_t layer = 0; layer < kLayers; ++layer) {
      hidden = builder.emit("Sigmoid", {builder.emit("Tanh", {hidden})});
      graph.add_output(*(builder.expr(&past) * hidden));
    }
    code = std::move(cut_into_segments(graph).at(0));
    plan.emplace(code);
    registers.resize(graph.value_id_limit());
  }

  Plan::Effort plan_for(int64_t length, int64_t width = 8) {
    registers[token.id()] = Tensor::zeros(ElementType::Float32, {1, width});
    registers[past.id()] = Tensor::zeros(ElementType::Float32, {length, width});
    const Plan::Effort effort = plan->update(registers);
    CHECK(plan->preparation.fits(registers));
    CHECK(plan->preparation.tensors[code.outputs.back().id].shape() == Ints{length, width});
    return effort;
  }

  size_t room_for_output() const { return plan->layout.bases[plan->layout.outputs.back().base].bytes; }

  Graph graph;
  Dim width = Dim::symbol("width");
  Value& token = graph.add_input({ElementType::Float32, Dims{1, width}});
  Value& past = graph.add_input({ElementType::Float32, Dims{Dim::symbol("length"), width}});
  SegmentCode code;
  std::optional<Plan> plan;
  std::vector<Tensor> registers;
};

TEST_CASE_FIXTURE(Decoder, "a first plan prepares every instruction, and sets no room aside") {
  const Plan::Effort effort = plan_for(100);
  CHECK(effort.prepared == 3 * kLayers);
  CHECK(effort.laid_out);
  CHECK(room_for_output() == 100 * 8 * sizeof(float));
}

TEST_CASE_FIXTURE(Decoder, "twins share their work") {
  plan_for(100);
  const auto& work = plan->preparation.work;
  for (size_t number = 3; number < work.size(); ++number) CHECK(work[number] == work[number % 3]);
  CHECK(work[0] != work[1]);
}

TEST_CASE_FIXTURE(Decoder, "only the instructions whose shapes change are prepared again") {
  plan_for(100);
  const auto before = plan->preparation.work;
  CHECK(plan_for(101).prepared == kLayers);
  for (size_t number = 0; number < before.size(); ++number)
    CHECK((plan->preparation.work[number] == before[number]) == (number % 3 != 2));
  CHECK(plan_for(101).prepared == 0);
}

TEST_CASE_FIXTURE(Decoder, "steps that have changed once can grow without a new layout, until their room is used up") {
  plan_for(100);
  CHECK(plan_for(101).laid_out);
  size_t layouts = 0;
  for (int64_t length = 102; length <= 1000; ++length) {
    layouts += plan_for(length).laid_out ? 1 : 0;
    CHECK(room_for_output() >= length * 8 * sizeof(float));
  }
  CHECK(layouts > 0);
  CHECK(layouts < 10);
  CHECK_FALSE(plan_for(5).laid_out);
}

TEST_CASE_FIXTURE(Decoder, "where most steps change, none gets room to spare") {
  plan_for(100);
  plan_for(101);
  const Plan::Effort effort = plan_for(101, 16);
  CHECK(effort.prepared == 3 * kLayers);
  CHECK(effort.laid_out);
  CHECK(room_for_output() == 101 * 16 * sizeof(float));
}

TEST_CASE_FIXTURE(Decoder, "a step that becomes empty is settled, and leaves the layout") {
  plan_for(1);
  CHECK(plan_for(0).laid_out);
  CHECK(plan->layout.entries.size() == 2 * kLayers);
  CHECK(plan_for(1).laid_out);
  CHECK(plan->layout.entries.size() == 3 * kLayers);
}

TEST_CASE_FIXTURE(Decoder, "planning again makes no symbols") {
  plan_for(1);
  const size_t before = count_unknown_dims();
  for (int64_t length = 2; length < 20; ++length) plan_for(length, length);
  CHECK(count_unknown_dims() == before);
}

}  // namespace
}  // namespace tenrec
