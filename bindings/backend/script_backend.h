#pragma once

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

  Memory* memory() override { return this; }
  bool supports(const Node& node) const override { return refusal(node).isUndefined(); }
  std::optional<size_t> packed_bytes(const Node& node) const override;
  void pack(PackContext& context) override;
  Step prepare(StepContext& context) override;
  bool run() override;
  void abandon() override;
  void upload(ElementType type, size_t count, const std::byte* from, std::byte* to) override;
  void download(ElementType type, size_t count, const std::byte* from, std::byte* to) override;

 private:
  std::byte* allocate(size_t bytes) override;
  void release(std::byte* address) override;
  size_t element_size(ElementType type) const override;

  emscripten::val script_;
};

}  // namespace tenrec::bindings
