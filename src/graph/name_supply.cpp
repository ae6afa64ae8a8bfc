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

}  // namespace tenrec
