#include "graph/name_supply.h"

#include "base/text.h"

namespace tenrec {

std::string NameSupply::fresh(const std::string& prefix) {
  if (reserve(prefix)) return prefix;
  size_t& suffix = next_suffix_[prefix];
  while (true) {
    std::string name = text("{}_{}", prefix, suffix++);
    if (reserve(name)) return name;
  }
}

void NameSupply::release(const std::string& name, const std::string& prefix) {
  next_suffix_.erase(name);
  if (const auto found = next_suffix_.find(prefix); found != next_suffix_.end() && found->second > 1) --found->second;
}

}  // namespace tenrec
