#include "runtime/model/model.h"

#include <doctest/doctest.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "allocations.h"
#include "files.h"
#include "mock_backend.h"
#include "onnx/read/reader.h"
#include "runtime/model/loader.h"

namespace tenrec {
namespace {

TEST_CASE("a run with unchanged shapes allocates nothing, and leaves its outputs where they were") {
  const auto path = std::filesystem::path(__FILE__).parent_path() / "../../../../models/digits.onnx";
  const std::string file = read_file(path).value();
  const std::unique_ptr<Model> loaded = load_model(read_onnx(source_of(file)), {});
  Model& model = *loaded;
  State state(model.signature());
  const HostValue& image = model.bind_input(0, {ElementType::Float32, {2, 1, 28, 28}});
  std::memset(image.address(), 0, image.byte_length());
  const size_t before_planning = allocation_count();
  CHECK(model.run(state) == Model::Progress::Done);

  const size_t after_planning = allocation_count();
  const bool unchanged = model.run(state) == Model::Progress::Unchanged;
  CHECK(allocation_count() == after_planning);
  CHECK(after_planning > before_planning);
  CHECK(unchanged);
  CHECK(model.output(0)->shape() == Ints{2, 10});
}

std::unique_ptr<OnnxModel> appending_model() {
  auto model = std::make_unique<OnnxModel>();
  Graph& graph = model->graph;
  const auto input = [&](const char* name) {
    return &graph.add_input({.element = ElementType::Float32, .dims = Dims{Dim::symbol(name), 4}}, name);
  };
  const Values inputs{input("past"), input("rows")};
  Node& join = graph.add_node("Concat", inputs, {&graph.add_value("present")});
  join.version = 21;
  join.attributes.set({"axis", 0});
  graph.add_output(*join.output());
  return model;
}

TEST_CASE("a cache seldom moves as it grows") {
  const std::unique_ptr<Model> loaded = load_model(appending_model(), {.state = {{"present", "past"}}});
  Model& model = *loaded;
  State state(model.signature());
  const HostValue& rows = model.bind_input(1, {ElementType::Float32, {1, 4}});
  std::memset(rows.address(), 0, rows.byte_length());
  size_t moves = 0;
  const std::byte* address = nullptr;
  for (int token = 0; token < 10'000; ++token) {
    model.run(state);
    model.advance(state);
    const std::byte* now = state.value(0, {}).data();
    moves += std::exchange(address, now) != now ? 1 : 0;
  }
  CHECK(state.value(0, {}).shape() == Ints{10'000, 4});
  CHECK(moves < 12);
}

// Each of its two states becomes its own cosine.
struct OnBackend {
  OnBackend() {
    auto source = std::make_unique<OnnxModel>();
    Graph& graph = source->graph;
    for (const auto& [name, size] : {std::pair("short", 20), std::pair("long", 40)}) {
      Value& input = graph.add_input({.element = ElementType::Float32, .dims = Dims{size}}, name);
      Node& next = graph.add_node("Cos", {&input}, {&graph.add_value(text("next {}", name))});
      next.version = 21;
      graph.add_output(*next.output());
    }
    model = load_model(std::move(source),
                       {.state = {{"next short", "short"}, {"next long", "long"}}, .placement = {&backend}});
    state.emplace(model->signature());
  }

  void run() {
    for (auto progress = model->run(*state); progress == Model::Progress::AwaitsBackend;)
      progress = model->resume(Pacer());
    model->advance(*state);
  }

  MockBackend backend{[](const Node&) { return true; }};
  std::unique_ptr<Model> model;
  std::optional<State> state;
};

TEST_CASE_FIXTURE(OnBackend, "a warm run with state on a back end allocates and transfers nothing there") {
  for (int count = 0; count < 3; ++count) run();
  const MockBackend::Counts warm = backend.counts;
  for (int count = 0; count < 5; ++count) run();
  CHECK(backend.counts.steps == warm.steps + 10);
  CHECK(backend.counts.allocations == warm.allocations);
  CHECK(backend.counts.uploads == warm.uploads);
  CHECK(backend.counts.downloads == 0);
}

TEST_CASE_FIXTURE(OnBackend, "a host that stops waiting for one state and asks for another gets that") {
  run();
  for (int attempt = 0; attempt < 10; ++attempt) {
    model->read_state(*state, 0);
    const HostValue* value = nullptr;
    while (value == nullptr) value = model->read_state(*state, 1);
    CHECK(value->shape() == Ints{40});
    CHECK(reinterpret_cast<const float*>(value->address())[39] == doctest::Approx(1));
  }
}

}  // namespace
}  // namespace tenrec
