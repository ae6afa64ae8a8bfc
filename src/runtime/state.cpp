#include "runtime/state.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace tenrec {

// An open dimension is that of the same name in another input. Failing that, it is 0 if the output has another name for
// it, which is how a growing cache is declared, and else 1.
Ints State::initial_shape(const Signature::Feedback& feedback, std::span<const Tensor* const> fed) const {
  const Port& input = signature_->inputs[feedback.input];
  if (!input.type.dims) refuse_input(input, "has no declared shape, so its state needs an initial value");
  const std::optional<Dims>& next = signature_->outputs[feedback.output].type.dims;
  Ints shape;
  for (const Dim dim : *input.type.dims) {
    int64_t size = dim.is_number() ? dim.number() : 1;
    if (!dim.is_number() && next && next->size() == input.type.dims->size()) {
      const Dim after = (*next)[shape.size()];
      const std::string name = text("{}", after);
      if (after.is_number()) {
        size = after.number();
      } else if (name != text("{}", dim) && name != "?" && (text("{}", dim) != "?" || name.contains('+'))) {
        size = 0;
      }
    }
    for (size_t other = 0; other < fed.size() && !dim.is_number(); ++other) {
      const std::optional<Dims>& dims = signature_->inputs[other].type.dims;
      if (fed[other] == nullptr || !dims || dims->size() != fed[other]->rank() || !dims->contains(dim)) continue;
      size = fed[other]->shape()[std::find(dims->begin(), dims->end(), dim) - dims->begin()];
    }
    shape.push_back(size);
  }
  return shape;
}

const Tensor& State::value(size_t feedback, std::span<const Tensor* const> fed) {
  Entry& entry = entries_[feedback];
  if (entry.written) {
    entry.value = entry.written->decode();
    entry.written.reset();
  }
  if (!entry.value.is_none()) return entry.value;
  const Port& input = signature_->inputs[signature_->feedbacks[feedback].input];
  if (!input.fallback.is_none()) return input.fallback;
  entry.initial = Tensor::zeros(input.type.element, initial_shape(signature_->feedbacks[feedback], fed));
  return entry.initial;
}

const HostValue& State::write(size_t feedback, HostValue value) {
  signature_->check_input(signature_->feedbacks[feedback].input, value);
  return entries_[feedback].written.emplace(std::move(value));
}

void State::advance(std::span<const Tensor> outputs) {
  const auto output_of = [&](const Entry& entry) -> const Tensor& {
    return outputs[signature_->feedbacks[&entry - entries_.data()].output];
  };
  // A value is overwritten where it lies, unless a clone or an output shares it.
  for (Entry& entry : entries_) {
    const Tensor& output = output_of(entry);
    entry.next.clear();
    if (entry.value.type() == output.type() && entry.value.shape() == output.shape() && !entry.value.is_shared())
      continue;
    const Port& input = signature_->inputs[signature_->feedbacks[&entry - entries_.data()].input];
    const Dims dims = to_dims(output.shape());
    const auto fits = [](Dim a, Dim b) { return !conflicts(a, b); };
    if (output.type() != input.type.element || output.container() != Container::Tensor ||
        (input.type.dims &&
         !std::equal(dims.begin(), dims.end(), input.type.dims->begin(), input.type.dims->end(), fits))) {
      refuse_input(input, text("is {}, but the output that feeds it is {}", input.type, type_of(output)));
    }
    entry.next = Tensor::uninitialized(output.type(), output.shape());
  }
  for (Entry& entry : entries_) {
    if (!entry.next.is_none()) entry.value = entry.next;
    entry.next.clear();
    entry.initial.clear();
    entry.written.reset();
    std::memcpy(entry.value.data(), output_of(entry).data(), entry.value.bytes());
  }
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
