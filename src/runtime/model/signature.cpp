#include "runtime/model/signature.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/elementwise/strided_copy.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

const char* container_name(Container container) {
  return container == Container::Tensor ? "a tensor" : container == Container::Map ? "a map" : "a sequence";
}

void check_element(const Port& port, const HostValue& value) {
  if (port.type.element != ElementType::Undefined && value.type() != port.type.element) {
    refuse_input(port, text("has type {}, but the model expects {}", value.type(), port.type.element));
  }
}

Tensor transposed(const Tensor& tensor, const Ints& order) {
  if (is_identity(order)) return tensor;
  const Tensor result = Tensor::uninitialized(tensor.type(), permuted(tensor.shape(), order));
  kernels::StridedCopy(result.shape(), permuted(dense_strides(tensor.shape()), order), dense_strides(result.shape()),
                       element_size(tensor.type()))
      .run(tensor.data(), result.data());
  return result;
}

}  // namespace

Ints Port::declared_shape(const Tensor& held) const {
  return is_identity(held_order) ? held.shape() : permuted(held.shape(), inverse_permutation(held_order));
}

Tensor Port::as_held(const Tensor& declared) const {
  const Tensor ordered = transposed(declared, held_order);
  return backend == nullptr ? ordered : uploaded(ordered, *backend);
}

Tensor Port::as_declared(const Tensor& held) const { return transposed(held, inverse_permutation(held_order)); }

void refuse_input(const Port& input, const std::string& fault) {
  Error error(ErrorCode::InvalidInput, text("input \"{}\" {}", input.name, fault));
  error.input = input.name;
  throw error;
}

Signature::Signature(const Graph& source, const LoadOptions& options) {
  // By the id of a value: how many ports there were once it was added, or 0.
  std::vector<size_t> input_numbers(source.value_id_limit());
  std::vector<size_t> output_numbers(source.value_id_limit());
  const auto add_input = [&](const Value& value) {
    if (input_numbers[value.id()] != 0) return;
    inputs.push_back({value.name(), value.type, value.initializer});
    input_numbers[value.id()] = inputs.size();
  };
  for (const Value* input : source.inputs()) {
    if (input->initializer.is_none()) add_input(*input);
  }
  for (const std::string& name : options.overridable) {
    const Value* value = source.find_value(name);
    if (value == nullptr || value->initializer.is_none()) {
      fail(ErrorCode::InvalidInput, "`overridable` names \"{}\", which is not an initializer of the model", name);
    }
    add_input(*value);
  }

  const auto add_output = [&](const std::string& name, const char* option) {
    const Value* value = source.find_value(name);
    if (value == nullptr)
      fail(ErrorCode::InvalidInput, "`{}` names \"{}\", which is not a value of the model", option, name);
    size_t& number = output_numbers[value->id()];
    if (number == 0) {
      outputs.push_back({name, value->type});
      number = outputs.size();
    }
    return number - 1;
  };
  for (const std::string& name : options.outputs) add_output(name, "outputs");
  for (const Value* output : options.outputs.empty() ? source.outputs() : Values())
    add_output(output->name(), "outputs");
  for (const auto& [output, input] : options.state) {
    const Value* fed = source.find_value(input);
    const size_t number = fed == nullptr ? 0 : input_numbers[fed->id()];
    const Feedback feedback{add_output(output, "state"), number - 1};
    if (number == 0 || inputs[feedback.input].is_state) {
      fail(ErrorCode::InvalidInput, "`state` feeds \"{}\", which is not an input of the model, or is fed twice", input);
    }
    const ValueType& type = inputs[feedback.input].type;
    if (type.container != Container::Tensor || type.element == ElementType::String) {
      fail(ErrorCode::Unsupported, "`state` feeds \"{}\", which is not a tensor of numbers", input);
    }
    inputs[feedback.input].is_state = outputs[feedback.output].is_state = true;
    feedbacks.push_back(feedback);
  }
  for (const auto& [output, input] : options.caches)
    caches.push_back({add_output(output, "caches"), input_numbers[source.find_value(input)->id()] - 1});

  for (const auto& [name, size] : options.dims) {
    bool found = false;
    for (Port& input : inputs) found = fix_dims(input.type, name, size) || found;
    if (!found && options.ignore_unknown_dims) continue;
    if (!found) fail(ErrorCode::InvalidInput, "`dims` names \"{}\", which is not a dimension of any input", name);
    if (size < 0) fail(ErrorCode::InvalidInput, "`dims` makes \"{}\" {}", name, size);
    for (Port& output : outputs) fix_dims(output.type, name, size);
  }
}

void Signature::refine_output(size_t index, const ValueType& inferred) {
  ValueType& type = outputs[index].type;
  const bool optional = type.optional;
  type = with_declared(inferred, type, true);
  type.optional = optional;
}

void Signature::check_input(size_t index, const HostValue& value) const {
  const Port& port = inputs[index];
  const ValueType& expected = port.type;
  if (value.container() == Container::Tensor && value.type() == ElementType::Undefined) {
    if (!expected.optional) refuse_input(port, "is null, but is not optional");
    return;
  }
  if (value.container() != expected.container) {
    refuse_input(port, text("is {}, but the model expects {}", container_name(value.container()),
                            container_name(expected.container)));
  }
  if (value.container() == Container::Map) return check_element(port, value.items()[1]);
  for (const HostValue& item : value.items()) check_element(port, item);
  if (value.container() == Container::Sequence) return;

  check_element(port, value);
  const Ints& shape = value.shape();
  if (expected.dims && conflicts(to_dims(shape), *expected.dims)) {
    refuse_input(port, text("has shape {}, but the model expects {}", shape, *expected.dims));
  }
}

void Signature::blame_named_dims(std::span<const Tensor* const> values, Error& error) const {
  struct Sighting {
    Dim dim;
    int64_t size;
    const Port* port;
  };
  SmallVector<Sighting> seen;
  for (size_t index = 0; index < values.size(); ++index) {
    const Port& port = inputs[index];
    if (!port.type.dims || port.type.dims->size() != values[index]->rank()) continue;
    for (size_t axis = 0; axis < values[index]->rank(); ++axis) {
      const Sighting now{(*port.type.dims)[axis], port.declared_shape(*values[index])[axis], &port};
      for (const Sighting& before : seen) {
        if (before.dim != now.dim || before.size == now.size) continue;
        error.input = port.name;
        error.message = text("input \"{}\" has {} = {}, but input \"{}\" has {} = {}, and so at {}", port.name, now.dim,
                             now.size, before.port->name, now.dim, before.size, error.message);
        return;
      }
      seen.push_back(now);
    }
  }
}

}  // namespace tenrec
