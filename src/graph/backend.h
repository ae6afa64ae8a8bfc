#pragma once

#include <optional>

#include "graph/step_context.h"
#include "tensor/memory.h"

namespace tenrec {

struct Transfer {
  static constexpr int64_t kNoPort = -1;

  ElementType type;
  size_t count;
  const std::byte* from;
  std::byte* to;
  // The number of the model's input or output, if nothing else needs that in the heap. A back end may then use its own
  // memory in the heap's place, as the host has told it to.
  int64_t port = kNoPort;
};

// What runs core operators. A back end may queue its steps and transfers, as long as they take effect in order. What is
// queued may outlive its Step and its plan, and memory may be released before it has run.
class Backend {
 public:
  // Where its tensors lie, or null for the heap. Their elements may have other sizes there.
  virtual Memory* memory() = 0;

  // At load, for a node with symbolic shapes. Yes means for any shapes that the node may then have.
  virtual bool supports(const Node& node) const = 0;
  // Nothing if the node needs no packing. Else the heap that `pack` will keep, or 0 if that is about its weights' size.
  virtual std::optional<size_t> packed_bytes(const Node& node) const = 0;
  // Once for each node. Constants that it doesn't consume are uploaded afterwards.
  virtual void pack(PackContext& context) = 0;

  // For each plan, unless all outputs are empty or views. The operator's `shape_inputs` stay in the heap, to be read
  // here. The step that it returns does the work, or queues it.
  virtual Step prepare(StepContext& context) = 0;
  // Runs what is queued, and writes the downloads. False if they haven't arrived: the host then waits, and asks again.
  virtual bool run() = 0;
  // Of what is queued, no download is to be written and no error reported.
  virtual void abandon() = 0;

  // Each converts the elements. `upload` reads the heap at once, and `download` writes it in `run`.
  virtual void upload(const Transfer& transfer) = 0;
  virtual void download(const Transfer& transfer) = 0;

 protected:
  ~Backend() = default;
};

// Where a placed value lies.
inline Memory* memory_of(const Value& value) { return value.backend == nullptr ? nullptr : value.backend->memory(); }

// A copy of a tensor from the heap.
Tensor uploaded(const Tensor& tensor, Backend& backend);

}  // namespace tenrec
