#include "tensor/strings.h"

#include <string>
#include <unordered_map>
#include <vector>

namespace tenrec {
namespace {

std::unordered_map<std::string, size_t> handles;
std::vector<const std::string*> strings;  // By handle, less one.

}  // namespace

StringHandle intern(std::string_view string) {
  if (string.empty()) return 0;
  const auto entry = handles.try_emplace(std::string(string), 0).first;
  if (entry->second == 0) {
    strings.push_back(&entry->first);
    entry->second = strings.size();
  }
  return static_cast<StringHandle>(entry->second);
}

std::string_view string_of(StringHandle handle) { return handle == 0 ? std::string_view() : *strings[handle - 1]; }

size_t interned_count() { return strings.size(); }

void forget_strings_after(size_t count) {
  for (; strings.size() > count; strings.pop_back()) handles.erase(handles.find(*strings.back()));
}

}  // namespace tenrec
