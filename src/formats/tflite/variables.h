#pragma once

#include <map>
#include <string>

#include "formats/tflite/emitter.h"
#include "formats/tflite/tensor_info.h"

namespace tenrec::tflite {

// What outlasts a run: a variable, or a hash table.
struct Resource {
  std::string name;
  size_t number = 0;  // In the order that they were met.
  // Of a variable: what it holds before the first run, if the model says, and its type where it was first used.
  Value* initial = nullptr;
  const TensorInfo* declared = nullptr;
  // Of a table.
  Tensor keys;
  Tensor values;
};

// Follows the variables through one graph, branch or loop body, so that a read is just the value last assigned.
class Variables {
 public:
  struct Entry {
    Resource* variable = nullptr;
    Value* start = nullptr;  // In the main graph or a loop's body: an undefined value for what it holds on entry.
    Value* now = nullptr;
  };

  // A branch has no `start_scope`, and reads what `outer` has.
  Variables(Draft& draft, Variables* outer, Scope* start_scope)
      : draft_(draft), outer_(outer), start_scope_(start_scope) {}

  Value* read(Resource& variable);
  void assign(Resource& variable, Value* value);
  // By the numbers of the variables.
  const std::map<size_t, Entry>& entries() const { return entries_; }

  // For the main graph, at its end. A variable that changes becomes an input and an output, which are marked as state.
  void become_state(Metadata& metadata);

 private:
  void add_state(Value& input, const Tensor& initial, Value* next, Metadata& metadata);
  void start_from_computed(const Entry& entry, const Tensor& zeros, Metadata& metadata);

  Draft& draft_;
  Variables* outer_;
  Scope* start_scope_;
  std::map<size_t, Entry> entries_;
};

}  // namespace tenrec::tflite
