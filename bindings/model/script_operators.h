#pragma once

#include <utility>

#include <emscripten/val.h>

#include "onnx/import/host_operators.h"

namespace tenrec::bindings {

// The operators that are written in JavaScript. web/ declares the object as NativeOperators.
class ScriptOperators : public HostOperators {
 public:
  explicit ScriptOperators(emscripten::val operators) : operators_(std::move(operators)) {}

  bool computes(const Node& node) const override;
  size_t bind(const Node& node, const Attributes& attributes, const Values& inputs,
              std::span<ValueType> outputs) override;

 private:
  emscripten::val operators_;
};

}  // namespace tenrec::bindings
