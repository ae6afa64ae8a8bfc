#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/node.h"

namespace tenrec {

struct ProfileEntry {
  std::string node;
  std::string op;      // The core operator, which may stand for several of the file's nodes.
  std::string shapes;  // Such as "[1, 3], [3, 4] -> [1, 4]".
  double milliseconds = 0;
  bool is_queued = false;  // It is a back end's, which alone knows how long it takes.
};

class Profiler {
 public:
  using Clock = double (*)();  // In milliseconds.

  explicit Profiler(Clock clock) : clock_(clock) {}

  void begin_step() { start_ = clock_(); }
  void end_step(const Node& node, std::span<const Tensor* const> inputs, std::span<const Tensor> outputs);

  std::vector<ProfileEntry> entries;

 private:
  Clock clock_;
  double start_ = 0;
};

}  // namespace tenrec
