#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tenrec {

// Keeps made-up names clear of given ones. A name is never handed out twice, even after its owner is gone.
class NameSupply {
 public:
  bool has(const std::string& name) const { return next_suffix_.contains(name); }
  // False if the name was taken already.
  bool reserve(const std::string& name) { return next_suffix_.try_emplace(name, 1).second; }
  // Reserves and returns `prefix` itself if it is free, and else `prefix_N`.
  std::string fresh(const std::string& prefix = "value");
  // Takes back a name that was never put to use. `prefix` is the one that it was made from, if it was.
  void release(const std::string& name, const std::string& prefix = {});

 private:
  // By taken name. Carrying on from the last suffix is what keeps `fresh` O(1) amortised.
  std::unordered_map<std::string, size_t> next_suffix_;
};

}  // namespace tenrec
