#include "mock_backend.h"

#include <algorithm>
#include <stdexcept>

#include "cpu/backend.h"
#include "cpu/run_now.h"

namespace tenrec {
namespace {

constexpr std::byte kWritten{0xEE};
constexpr size_t kScratchBytes = 24;

}  // namespace

// What a step needs, since it may be queued for longer than its plan lives.
struct MockBackend::Kernel {
  const Node& node;
  const Packed* packed;
  std::vector<Tensor> inputs{};  // Outlines, but for those that stay in the heap.
  std::vector<Tensor> outputs{};
  std::vector<bool> is_view{};
};

std::byte* MockBackend::allocate(size_t bytes) {
  const uintptr_t address = std::exchange(next_address_, next_address_ + bytes + 1);
  blocks_[address].resize(bytes);
  ++live_blocks_;
  ++counts.allocations;
  return reinterpret_cast<std::byte*>(address);
}

void MockBackend::release(std::byte* address) {
  --live_blocks_;
  queue_.push_back({[this, address] { blocks_.erase(reinterpret_cast<uintptr_t>(address)); }});
}

std::byte* MockBackend::resolve(const std::byte* address, size_t bytes) {
  const auto number = reinterpret_cast<uintptr_t>(address);
  const auto after = blocks_.upper_bound(number);
  if (after == blocks_.begin()) throw std::logic_error("an address isn't the back end's");
  auto& [start, block] = *std::prev(after);
  if (number - start + bytes > block.size()) throw std::logic_error("an operand isn't within one block");
  return block.data() + (number - start);
}

void MockBackend::read(ElementType type, size_t count, const std::byte* from, std::byte* to) {
  const size_t size = tenrec::element_size(type);
  for (const std::byte* element = resolve(from, count * (size + 1)); count-- > 0; element += size + 1) {
    if (element[size] != kWritten) throw std::logic_error("an element is read that was never written");
    to = std::copy_n(element, size, to);
  }
}

void MockBackend::write(ElementType type, size_t count, const std::byte* from, const std::byte* to) {
  const size_t size = tenrec::element_size(type);
  for (std::byte* element = resolve(to, count * (size + 1)); count-- > 0; from += size) {
    element = std::copy_n(from, size, element);
    *element++ = kWritten;
  }
}

std::optional<size_t> MockBackend::packed_bytes(const Node& node) const { return cpu_backend().packed_bytes(node); }

void MockBackend::pack(PackContext& context) { cpu_backend().pack(context); }

Step MockBackend::prepare(StepContext& context) {
  const auto kernel = std::make_shared<Kernel>(context.node, context.packed<Packed>());
  for (size_t slot = 0; slot < context.input_count(); ++slot) {
    Tensor& input = kernel->inputs.emplace_back();
    if (!context.has(slot)) continue;
    const Tensor& given = context.input(slot);
    input = given.is_in_heap() ? given : Tensor::outline(given.type(), given.shape());
  }
  for (size_t slot = 0; slot < context.output_count(); ++slot) {
    kernel->outputs.push_back(context.output(slot));
    kernel->is_view.push_back(context.is_view(slot));
  }
  context.request_scratch(kScratchBytes);
  return [this, kernel](const Operands& io) {
    ++counts.steps;
    const std::vector<std::byte*> addresses(io.addresses, io.addresses + io.input_count + kernel->outputs.size());
    queue_.push_back({[this, kernel, addresses, scratch = io.scratch()] { execute(*kernel, addresses, scratch); }});
  };
}

void MockBackend::execute(const Kernel& kernel, const std::vector<std::byte*>& addresses, const std::byte* scratch) {
  std::fill_n(resolve(scratch, kScratchBytes), kScratchBytes, std::byte{0});
  std::vector<Tensor> inputs = kernel.inputs;
  std::vector<const Tensor*> pointers;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    Tensor& input = inputs[slot];
    pointers.push_back(input.is_none() ? nullptr : &input);
    if (input.is_in_heap() || addresses[slot] == nullptr) continue;
    input = Tensor::uninitialized(input.type(), input.shape());
    read(input.type(), input.count(), addresses[slot], input.data());
  }
  std::vector<Tensor> outputs;
  outputs.reserve(kernel.outputs.size());
  for (const Tensor& output : kernel.outputs) outputs.push_back(Tensor::zeros(output.type(), output.shape()));
  run_now(kernel.node, kernel.packed, pointers, outputs);
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    const Tensor& output = outputs[slot];
    if (!kernel.is_view[slot]) write(output.type(), output.count(), output.data(), addresses[inputs.size() + slot]);
  }
}

void MockBackend::upload(const Transfer& transfer) {
  ++counts.uploads;
  const std::vector<std::byte> copy(transfer.from,
                                    transfer.from + transfer.count * tenrec::element_size(transfer.type));
  queue_.push_back({[=, this] { write(transfer.type, transfer.count, copy.data(), transfer.to); }});
}

void MockBackend::download(const Transfer& transfer) {
  ++counts.downloads;
  queue_.push_back({[=, this] { read(transfer.type, transfer.count, transfer.from, transfer.to); }, true});
}

bool MockBackend::run() {
  if (!queue_.empty() && random_() % 2 == 0) return false;
  while (!queue_.empty()) {
    const Job job = std::move(queue_.front());
    queue_.pop_front();
    job.work();
  }
  return true;
}

void MockBackend::abandon() {
  for (const Job& job : std::exchange(queue_, {})) {
    try {
      if (!job.is_download) job.work();
    } catch (const std::exception&) {  // A failed step leaves nothing for later ones to read.
    }
  }
}

}  // namespace tenrec
