#pragma once

#include "editing/quantize/activations.h"
#include "editing/quantize/rounding.h"

namespace tenrec {

// A layer's weights as new constants of fewer bits, and the nodes by which each of its readers gets at them.
class StoredLayer {
 public:
  StoredLayer(Transaction& edit, const Layer& layer, const RoundedWeights& weights);

  // From float16 or bytes, for any reader.
  void give_floats(const Reader& reader);
  // From bytes. Only the rows that are gathered become floats.
  void gather_bytes(const Reader& reader);
  // These two are from unsigned bytes. `bias` is none, or the floats of the node's own, one for each channel.
  void multiply_dynamically(const Reader& reader, const DynamicInput& input);
  void multiply_statically(const Reader& reader, Value& rounded_input, float input_scale, const Tensor& bias);

  void multiply_nibbles(const Reader& reader);
  void gather_nibbles(const Reader& reader);

 private:
  Splice before(const Reader& reader) const { return {edit_, *reader.scope, reader.node, layer_.weights->name()}; }
  // With the channels along that axis.
  Value* oriented(Splice& splice, Value* weights, size_t axis) const;
  int64_t block_size() const { return 2 * codes_->initializer.shape()[2]; }
  // The reader becomes the product, or an Add of that and its bias.
  static void become_product(Splice& splice, const Reader& reader, const Operation& product);

  Transaction& edit_;
  const Layer& layer_;
  Value* codes_ = nullptr;
  Value* scales_ = nullptr;
  Value* zero_points_ = nullptr;
};

}  // namespace tenrec
