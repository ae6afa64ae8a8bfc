#include "runtime/model.h"

#include <doctest/doctest.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "onnx/reader.h"

namespace {

std::atomic<size_t> allocations = 0;

}  // namespace

// Every tensor's storage comes with a record from here, so this counts those too.
void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace tenrec {
namespace {

std::unique_ptr<OnnxModel> read_digit_model() {
  const auto path = std::filesystem::path(__FILE__).parent_path() / "../../../models/digits.onnx";
  std::ifstream stream(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(stream), {});
  return read_onnx(
      std::make_shared<ByteSource>("digits.onnx", bytes.size(), [bytes](uint64_t offset, std::span<std::byte> target) {
        std::memcpy(target.data(), bytes.data() + offset, target.size());
        return true;
      }));
}

TEST_CASE("a run with unchanged shapes allocates nothing, and leaves its outputs where they were") {
  Model model(read_digit_model(), {});
  State state(model.signature());
  const HostValue& image = model.bind_input(0, {ElementType::Float32, {2, 1, 28, 28}});
  std::memset(image.address(), 0, image.byte_length());
  const size_t before_planning = allocations;
  CHECK(model.run(state) == Model::Progress::Done);

  const size_t after_planning = allocations;
  const bool unchanged = model.run(state) == Model::Progress::Unchanged;
  CHECK(allocations == after_planning);
  CHECK(after_planning > before_planning);
  CHECK(unchanged);
  CHECK(model.output(0).shape() == Ints{2, 10});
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
  Model model(appending_model(), {.state = {{"present", "past"}}});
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

}  // namespace
}  // namespace tenrec
