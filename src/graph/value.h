#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/intrusive_list.h"
#include "graph/value_type.h"
#include "tensor/quantization.h"

namespace tenrec {

class Backend;
class Graph;
class Node;
class Value;

// A data edge: `node` reads `value` in input `slot`. A null `node` means that it is output `slot` of the graph.
struct Use {
  Value* value = nullptr;
  Node* node = nullptr;
  size_t slot = 0;
  ListLink<Use> link;
};

class Value {
 public:
  // `Undefined` is a value that was named before anything produced it, or whose producer is gone.
  enum class Kind : uint8_t { Undefined, Input, Constant, Computed };
  using Uses = IntrusiveList<Use, &Use::link>;

  Graph& graph() const { return *graph_; }
  // Dense within the graph and never reused, so a pass keeps its notes in a vector.
  size_t id() const { return id_; }
  // Empty for most values of an imported graph.
  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  bool is_constant() const { return kind_ == Kind::Constant; }
  Node* producer() const { return producer_; }
  const Uses& uses() const { return uses_; }

  ElementType element() const { return type.element; }
  bool has_rank() const { return type.dims.has_value(); }
  // These two throw `unsupported` if the rank is unknown.
  const Dims& dims() const;
  size_t rank() const { return dims().size(); }

  // A constant's elements, which this reads from the file if they are still there.
  const Tensor& data();
  // The value of a numeric constant with one element, of any rank.
  std::optional<double> scalar();

  ValueType type;
  // A constant's elements, perhaps deferred; or the default of an input that has one.
  Tensor initializer;
  // The elements of a small integer value, where they follow from shapes.
  std::optional<Dims> contents;
  std::shared_ptr<const Quantization> quantization;
  Backend* backend = nullptr;  // Whose memory holds it, if placement has taken it off the CPU.
  std::string unread_fields;   // Those of the file that mean nothing to the engine, as they were encoded, for saving.

 private:
  friend class Graph;
  friend void relink(Use& use, Value* value);

  Value(Graph& graph, size_t id) : graph_(&graph), id_(id) {}

  Graph* graph_;
  size_t id_;
  std::string name_;
  Kind kind_ = Kind::Undefined;
  Node* producer_ = nullptr;
  Uses uses_;
};

// Null stands for an absent input or output.
using Values = SmallVector<Value*>;

// Whether it is known to have no more elements than a shape or a list of pads may.
bool has_few_elements(const Value& value);
inline bool could_be_shape(const Value& value) { return is_integer(value.element()) && has_few_elements(value); }

// Moves the edge to another value, or to none, in O(1).
void relink(Use& use, Value* value);

}  // namespace tenrec
