#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/function.h"
#include "graph/node.h"

namespace tenrec {

struct ProfileEntry {
  std::string node;
  std::string op;  // The core operator, which may stand for several of the file's nodes.
  std::string shapes;
  double milliseconds = 0;
};

class Profiler {
 public:
  explicit Profiler(FunctionRef<double()> clock) : clock_(clock) {}

  void time(const Node& node, FunctionRef<void()> work);

  std::vector<ProfileEntry> entries;

 private:
  FunctionRef<double()> clock_;
};

// Such as "[1, 3], [3, 4] -> [1, 4]".
std::string describe_shapes(std::span<const Tensor* const> inputs, std::span<const Tensor> outputs);

// What the segments of a model and of its subgraphs share. One arena serves them all, since nothing in it outlives a
// segment and segments never overlap.
struct Workspace {
  Buffer arena;
  Profiler* profiler = nullptr;
};

}  // namespace tenrec
