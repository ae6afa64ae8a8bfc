#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "base/function.h"
#include "formats/flat_file.h"
#include "onnx/onnx_model.h"

namespace tenrec::tflite {

// The domain of the operators that have no translation, which `ops` may supply.
constexpr std::string_view kCustomDomain = "tflite";

// The main graph, or a subgraph that is being written.
struct Scope {
  Graph* graph = nullptr;
  std::string name;  // A subgraph's attribute.
  std::unique_ptr<Graph> owned;
  // The values of outer graphs that it reads, and what stands for each of them here.
  Values captured;
  std::unordered_map<Value*, Value*> stand_ins;
};

// The ONNX model while it is written. Nodes go into the current scope, and may read values of any scope around it.
// Values have element types, but no dimensions: the engine infers those.
class Draft {
 public:
  Draft(FlatFile& file, OnnxModel& model);

  FlatFile& file() const { return file_; }
  Scope& main() { return main_; }
  Scope& current() const { return *current_; }
  static Scope new_scope(std::string_view name);
  void within(Scope& scope, FunctionRef<void()> write);

  // Names are unique across all scopes, and are text that comes back from JavaScript unchanged.
  std::string fresh_name(std::string_view wanted);
  // It is undefined until it becomes an input, a constant or a node's output.
  Value& add_value(Scope& scope, const std::string& name, ElementType type);
  // Constants belong to the main graph, so that any scope can read them.
  Value& add_constant(const std::string& name, const Tensor& data);
  // Each order of a constant is stored once.
  Value& transposed_constant(Value& constant, const Ints& permutation);
  // `subgraphs` are finished, and move into the node.
  Node& add_node(std::string_view op, const std::string& name, const Values& inputs, const Values& outputs,
                 std::span<Scope> subgraphs = {});
  // What stands for `value` in the current scope.
  Value* local(Value* value);

  void need_opset(std::string_view domain, int64_t version);
  // Drops what no output needs.
  void finish();

 private:
  FlatFile& file_;
  OnnxModel& model_;
  Scope main_;
  Scope* current_ = &main_;
  NameSupply names_;
  std::map<std::string, Value*> transposed_;
};

}  // namespace tenrec::tflite
