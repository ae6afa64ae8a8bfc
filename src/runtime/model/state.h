#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/model/signature.h"

namespace tenrec {

// The values that one stream carries from run to run: one for each of the signature's feedbacks.
class State {
 public:
  explicit State(const Signature& signature) : signature_(&signature), entries_(signature.feedbacks.size()) {}

  // As the engine holds it. `fed` has the model's other inputs, or null for those that aren't known. They give a first
  // value its batch size.
  const Tensor& value(size_t feedback, std::span<const Tensor* const> fed);
  // The host fills in the elements afterwards.
  const HostValue& write(size_t feedback, HostValue value);
  // Takes the next values from the model's outputs: all of them, or none if memory runs out.
  void advance(std::span<const Tensor> outputs);
  State clone();
  // Cuts each growing cache that has `from` rows to `to`, without copying. Returns how many there were.
  size_t truncate(int64_t from, int64_t to);
  // Moves values to lower places in the heap where there are any, so that the room above them is in one piece.
  void compact();

 private:
  struct Entry {
    Tensor value;  // None before the first run.
    std::optional<HostValue> written;
    Tensor initial;
    Tensor next;
  };

  Ints initial_shape(const Feedback& feedback, std::span<const Tensor* const> fed) const;
  Tensor place_for(const Feedback& feedback, const Tensor& value, const Tensor& output) const;

  const Signature* signature_;
  std::vector<Entry> entries_;
};

}  // namespace tenrec
