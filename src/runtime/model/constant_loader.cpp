#include "runtime/model/constant_loader.h"

#include "graph/backend.h"
#include "graph/node_key.h"

namespace tenrec {

void ConstantLoader::load(Value& constant) {
  const Tensor source = constant.initializer;
  const auto brought = [&] {
    return constant.backend == nullptr ? source.loaded() : uploaded(source.loaded(), *constant.backend);
  };
  if (source.is_in_heap() && constant.backend != nullptr) constant.initializer = brought();
  if (!source.is_deferred()) return;
  // A table of 4-bit integers may also be wanted as the bytes that the file has.
  NodeKey key;
  key.add_address(source.storage_id());
  key.add_address(constant.backend);
  key.add(name_of(source.type()));
  const auto [found, is_first] = indices_.try_emplace(key.bytes, loaded_.size());
  // The deferred tensor is held too, so that its storage's address isn't used again.
  if (is_first) loaded_.insert(loaded_.end(), {brought(), source});
  constant.initializer = loaded_[found->second].reshaped(source.shape());
}

}  // namespace tenrec
