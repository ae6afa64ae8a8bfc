#include "tensor/byte_source.h"

#include "base/error.h"

namespace tenrec {

void ByteSource::check_range(uint64_t offset, uint64_t length) const {
  require(static_cast<bool>(fill), "the external data file \"{}\" is missing", name);
  require(offset <= size && length <= size - offset,
          "{} is cut short: it has {} bytes, but a tensor takes {} from {} on", name, size, length, offset);
}

void ByteSource::read(uint64_t offset, std::span<std::byte> target) const {
  check_range(offset, target.size());
  require(target.empty() || fill(offset, target), "{} could not be read at byte {}", name, offset);
}

}  // namespace tenrec
