#pragma once

#include <vector>

#include <emscripten/val.h>

#include "graph/backend.h"

namespace tenrec::bindings {

// A back end that is written in JavaScript, as NativeBackend in web/engine/backend.ts declares it. Its elements take
// whole words.
class ScriptBackend final : public Backend, private Memory {
 public:
  explicit ScriptBackend(emscripten::val script) : script_(std::move(script)) {}

  // Why it doesn't support a node, or undefined.
  emscripten::val refusal(const Node& node) const;
  // Once the model is loaded.
  void forget_files() { sent_.clear(); }

  Memory* memory() override { return this; }
  bool supports(const Node& node) const override { return refusal(node).isUndefined(); }
  std::optional<size_t> packed_bytes(const Node& node) const override;
  void pack(PackContext& context) override;
  Step prepare(StepContext& context) override;
  bool run() override;
  void abandon() override;
  void upload(const Transfer& transfer) override;
  void download(const Transfer& transfer) override;

 private:
  std::byte* allocate(size_t bytes) override;
  void release(std::byte* address) override;
  size_t element_size(ElementType type) const override;

  emscripten::val script_;
  // The script knows a weight that it has had by its storage's address, which must not be used again meanwhile.
  std::vector<Tensor> sent_;
};

}  // namespace tenrec::bindings
