#include "runtime/model/state.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace tenrec {

// An open dimension is that of the same name in another input. Failing that, it is 0 if the model lengthens it or the
// output has another name for it, which is how a growing cache is declared, and else 1.
Ints State::initial_shape(const Feedback& feedback, std::span<const Tensor* const> fed) const {
  const Port& input = signature_->inputs[feedback.input];
  if (!input.type.dims) refuse_input(input, "has no declared shape, so its state needs an initial value");
  const std::optional<Dims>& next = signature_->outputs[feedback.output].type.dims;
  Ints shape;
  for (const Dim dim : *input.type.dims) {
    int64_t size = dim.is_number() ? dim.number() : 1;
    if (!dim.is_number() && next && next->size() == input.type.dims->size()) {
      const Dim after = (*next)[shape.size()];
      const bool is_renamed = dim.is_named() && after.is_named() && after.name() != dim.name();
      if (after.is_number()) {
        size = after.number();
      } else if (is_renamed || input.lengthened_axes.contains(shape.size())) {
        size = 0;
      }
    }
    for (size_t other = 0; other < fed.size() && !dim.is_number(); ++other) {
      const std::optional<Dims>& dims = signature_->inputs[other].type.dims;
      if (fed[other] == nullptr || !dims || dims->size() != fed[other]->rank() || !dims->contains(dim)) continue;
      size = signature_->inputs[other].declared_shape(
          *fed[other])[std::find(dims->begin(), dims->end(), dim) - dims->begin()];
    }
    shape.push_back(size);
  }
  if (input.grows()) shape[input.held_order[0]] = 0;
  return shape;
}

const Tensor& State::value(size_t feedback, std::span<const Tensor* const> fed) {
  Entry& entry = entries_[feedback];
  const Port& input = signature_->inputs[signature_->feedbacks[feedback].input];
  if (entry.written) {
    entry.value = input.as_held(entry.written->decode());
    entry.written.reset();
  }
  entry.value.free_room_after();
  if (!entry.value.is_none()) return entry.value;
  if (!input.fallback.is_none()) return entry.initial = input.as_held(input.fallback);
  entry.initial = input.as_held(Tensor::zeros(input.type.element, initial_shape(signature_->feedbacks[feedback], fed)));
  return entry.initial;
}

const HostValue& State::write(size_t feedback, HostValue value) {
  signature_->check_input(signature_->feedbacks[feedback].input, value);
  return entries_[feedback].written.emplace(std::move(value));
}

// The output itself if that can be held on to, none if the value can be overwritten where it lies, and else new
// storage.
Tensor State::place_for(const Feedback& feedback, const Tensor& value, const Tensor& output) const {
  const bool same_form = value.type() == output.type() && value.shape() == output.shape();
  const Port& input = signature_->inputs[feedback.input];
  if (same_form && input.backend == nullptr && (value.data() == output.data() || !value.is_shared())) return {};
  ValueType type = type_of(output);
  if (type.dims) type.dims = to_dims(input.declared_shape(output));
  if (type.element != input.type.element || !type.dims || (input.type.dims && conflicts(*type.dims, *input.type.dims)))
    refuse_input(input, text("is {}, but the output that feeds it is {}", input.type, type));
  if (input.backend != nullptr) return output;
  if (!input.grows()) return Tensor::uninitialized(output.type(), output.shape());
  return output.is_growable() ? output : Tensor::growable(output.type(), output.shape());
}

void State::advance(std::span<const Tensor> outputs) {
  const std::vector<Feedback>& feedbacks = signature_->feedbacks;
  for (Entry& entry : entries_) entry.next.clear();  // Of an attempt that failed.
  for (size_t index = 0; index < entries_.size(); ++index)
    entries_[index].next = place_for(feedbacks[index], entries_[index].value, outputs[feedbacks[index].output]);
  for (size_t index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    if (!entry.next.is_none()) entry.value = entry.next;
    entry.next.clear();
    entry.initial.clear();
    entry.written.reset();
    const Tensor& output = outputs[feedbacks[index].output];
    if (entry.value.address() != output.address()) std::memcpy(entry.value.data(), output.data(), output.bytes());
  }
}

void State::compact() {
  for (size_t feedback = 0; feedback < entries_.size(); ++feedback) {
    Entry& entry = entries_[feedback];
    entry.initial.clear();
    entry.next.clear();
    try {
      if (entry.written) value(feedback, {});
      Tensor& value = entry.value;
      if (!value.is_in_heap() || value.is_shared()) continue;
      const Tensor moved =
          (value.is_growable() ? Tensor::growable : Tensor::uninitialized)(value.type(), value.shape(), nullptr);
      if (moved.data() > value.data()) continue;
      std::memcpy(moved.data(), value.data(), value.bytes());
      value = moved;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without room for a copy, it stays where it is.
    }
  }
}

size_t State::truncate(int64_t from, int64_t to) {
  size_t count = 0;
  for (size_t feedback = 0; feedback < entries_.size(); ++feedback) {
    if (!signature_->inputs[signature_->feedbacks[feedback].input].grows()) continue;
    const Tensor& cache = value(feedback, {});
    Ints shape = cache.shape();
    if (std::exchange(shape[0], to) != from) continue;
    entries_[feedback].value = cache.reshaped(shape);
    ++count;
  }
  return count;
}

State State::clone() {
  State copy(*signature_);
  for (size_t feedback = 0; feedback < entries_.size(); ++feedback) {
    if (entries_[feedback].written) value(feedback, {});
    copy.entries_[feedback].value = entries_[feedback].value;
  }
  return copy;
}

}  // namespace tenrec
