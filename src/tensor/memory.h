#pragma once

#include "base/buffer.h"
#include "tensor/element_type.h"

namespace tenrec {

// A back end's own memory. Wherever one is passed, null stands for the heap.
class Memory : public Allocator {
 public:
  // The bytes that an element takes here, for one of the types that `storage_type` gives.
  virtual size_t element_size(ElementType type) const = 0;

 protected:
  ~Memory() = default;
};

}  // namespace tenrec
