#pragma once

#include <string>

#include "base/function.h"
#include "graph/node.h"

namespace tenrec {

// Bytes that tell nodes apart, for finding equal ones through a hash table.
class NodeKey {
 public:
  NodeKey() = default;
  // The operator, its parameters or attributes, and the small constants. `add_input` adds what identifies each other
  // input. It stays empty for a node that is like no other, as its results are random or its attributes too large to
  // compare.
  NodeKey(const Node& node, FunctionRef<void(NodeKey&, const Value&)> add_input);
  // The type and the symbolic contents of a value that has them.
  explicit NodeKey(const Value& value);

  void add(const void* part, size_t length);
  void add_address(const void* address) { add(static_cast<const void*>(&address), sizeof address); }
  template <class Range>
  void add(const Range& items) {
    add(items.data(), items.size() * sizeof(*items.data()));
  }

  std::string bytes;
};

}  // namespace tenrec
