#include "runtime/model.h"

#include <doctest/doctest.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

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
  CHECK_FALSE(model.run(state));

  const size_t after_planning = allocations;
  const bool unchanged = model.run(state);
  CHECK(allocations == after_planning);
  CHECK(after_planning > before_planning);
  CHECK(unchanged);
  CHECK(model.output(0).shape() == Ints{2, 10});
}

}  // namespace
}  // namespace tenrec
