#pragma once

#include <string>

#include "base/text.h"
#include "runtime/model/host_value.h"

namespace tenrec {

// Equal just for values with the same type, shape and bits.
inline std::string spelled_out(const HostValue& value) {
  std::string spelling = text("{} {}:", value.type(), value.shape());
  if (value.container() != Container::Tensor) {
    for (const HostValue& item : value.items()) spelling += spelled_out(item);
  } else if (value.type() == ElementType::String) {
    for (const std::string& string : value.strings()) spelling += string + ',';
  } else {
    spelling.append(reinterpret_cast<const char*>(value.address()), value.byte_length());
  }
  return spelling;
}

}  // namespace tenrec
