#pragma once

#include <deque>
#include <map>
#include <random>
#include <vector>

#include "graph/backend.h"

namespace tenrec {

// A back end that is as unlike the CPU as the interface allows, and yet gives the same bits, since it borrows the CPU's
// steps. Its addresses point nowhere. Each element has an extra byte, by which it notices a read of what was never
// written. It queues all work, and is often not ready when asked.
class MockBackend final : public Backend, private Memory {
 public:
  struct Counts {
    size_t allocations = 0;
    size_t steps = 0;
    size_t uploads = 0;
    size_t downloads = 0;
  };

  // It supports the nodes that `accepts` does.
  explicit MockBackend(Function<bool(const Node&)> accepts) : accepts_(std::move(accepts)) {}

  Memory* memory() override { return this; }
  bool supports(const Node& node) const override { return accepts_(node); }
  std::optional<size_t> packed_bytes(const Node& node) const override;
  void pack(PackContext& context) override;
  Step prepare(StepContext& context) override;
  bool run() override;
  void abandon() override;
  void upload(const Transfer& transfer) override;
  void download(const Transfer& transfer) override;

  // Those that haven't been released.
  size_t count_blocks() const { return live_blocks_; }

  Counts counts;

 private:
  struct Job {
    Function<void()> work;
    bool is_download = false;
  };
  struct Kernel;

  std::byte* allocate(size_t bytes) override;
  void release(std::byte* address) override;
  size_t element_size(ElementType type) const override { return tenrec::element_size(type) + 1; }

  std::byte* resolve(const std::byte* address, size_t bytes);
  void read(ElementType type, size_t count, const std::byte* from, std::byte* to);
  void write(ElementType type, size_t count, const std::byte* from, const std::byte* to);
  void execute(const Kernel& kernel, const std::vector<std::byte*>& addresses, const std::byte* scratch);

  Function<bool(const Node&)> accepts_;
  std::map<uintptr_t, std::vector<std::byte>> blocks_;
  uintptr_t next_address_ = UINTPTR_MAX / 2;
  size_t live_blocks_ = 0;
  std::deque<Job> queue_;
  std::minstd_rand random_;
};

}  // namespace tenrec
