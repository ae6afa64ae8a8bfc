#include "formats/tflite/operation.h"

#include <algorithm>

#include "base/limits.h"
#include "formats/tflite/coding.h"
#include "formats/tflite/custom_options.h"
#include "formats/tflite/schema.h"
#include "formats/tflite/weights.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

constexpr size_t kMostCopiedCodes = 4096;

// Options of the newer operators are in a second union.
FlatTable options_of(const FlatTable& table) {
  using namespace fields::operation;
  return table.table(table.has(kOptions) ? kOptions : kMoreOptions);
}

Resource& variable_of(const Frame& frame, int64_t tensor) {
  const TensorInfo& info = frame.routine.tensor(tensor);
  Resource& variable = frame.translation.resource(text("tensor {} {}", frame.routine.index, tensor), info.name);
  variable.declared = &info;
  return variable;
}

// The first converter that quantised weights alone declared its signed bytes as unsigned.
Term signed_for_floats(Term weights, const TensorInfo& declared, ElementType result) {
  if (!is_float(result) || !weights->is_constant() || weights->element() != Uint8 ||
      declared.coding.zero_points != Ints{0})
    return weights;
  return weights.emitter->constant(weights->initializer.view(Int8, weights->initializer.shape()));
}

}  // namespace

Operand find_operand(const Frame& frame, int64_t tensor) {
  if (const auto found = frame.operands.find(tensor); found != frame.operands.end()) return found->second;
  const TensorInfo& info = frame.routine.tensor(tensor);
  if (info.is_variable) return {frame.variables.read(variable_of(frame, tensor))};
  Value* const constant = frame.translation.constant(frame.routine, tensor);
  require(constant != nullptr, "tensor \"{}\" is read, but nothing has written it", info.name);
  return {constant};
}

Operation::Operation(const Frame& frame, const FlatTable& table, std::string label)
    : Emitter(frame.translation.draft, std::move(label)),
      frame(frame),
      options(options_of(table)),
      table_(table),
      inputs_(table.ints<int32_t>(fields::operation::kInputs)),
      outputs_(table.ints<int32_t>(fields::operation::kOutputs)) {}

void Operation::run(const Translator& translator, int32_t version) {
  translator_ = &translator;
  version_ = version;
  translator.translate(*this);
  is_imaginary_pass_ = translator.is_by_parts && output_info().is_complex;
  if (is_imaginary_pass_) translator.translate(*this);
}

Tensor Operation::custom_bytes() const {
  using namespace fields::operation;
  const auto offset = table_.scalar<uint64_t>(kCustomOffset);
  const FileRange range =
      offset > 1 ? FileRange{offset, table_.scalar<uint64_t>(kCustomSize)} : table_.range(kCustomOptions);
  return draft.file().tensor(Uint8, {static_cast<int64_t>(std::min<uint64_t>(range.size, INT32_MAX))}, range).loaded();
}

Attributes Operation::custom_options() const { return read_custom_options(draft.file(), custom_bytes()); }

int64_t Operation::tensor_in(size_t slot) const {
  require(is_given(slot), "input {} is missing", slot);
  return inputs_[slot];
}

int64_t Operation::tensor_out(size_t slot) const {
  require(slot < outputs_.size(), "output {} is missing", slot);
  return outputs_[slot];
}

bool Operation::is_written(size_t slot) const {
  return is_given(slot) && (frame.operands.contains(inputs_[slot]) || info(slot).is_variable ||
                            frame.translation.constant(frame.routine, inputs_[slot]) != nullptr);
}

const TensorInfo& Operation::info(size_t slot) const { return frame.routine.tensor(tensor_in(slot)); }
const TensorInfo& Operation::output_info(size_t slot) const { return frame.routine.tensor(tensor_out(slot)); }

int64_t Operation::dim(size_t slot, int64_t axis) const {
  const Ints& dims = info(slot).dims;
  return dims.empty() ? TensorInfo::kDynamic : dims[normalize_axis(axis, dims.size())];
}

int64_t Operation::size(size_t slot, int64_t axis) const {
  const int64_t size = dim(slot, axis);
  if (size == TensorInfo::kDynamic)
    fail(ErrorCode::Unsupported, "axis {} of input {} must have a fixed size", axis, slot);
  return size;
}

Operand Operation::operand(size_t slot) const { return find_operand(frame, tensor_in(slot)); }

Term Operation::stored(size_t slot) {
  const Operand found = operand(slot);
  require(found.value != nullptr, "input {} is a resource, but must be a tensor", slot);
  if (found.imaginary == nullptr) return term(found.value);
  if (!translator_->is_by_parts) fail(ErrorCode::Unsupported, "it is not supported for complex numbers");
  return term(is_imaginary_pass_ ? found.imaginary : found.value);
}

Term Operation::decoded(Term stored, const TensorInfo& info) {
  const Coding& coding = info.coding;
  if (!coding || !is_integer(stored->element())) return stored;
  // Converters merge equal constants, and ONNX Runtime's exact int8 mode can't take one that is dequantised twice.
  if (stored->is_constant() && !stored->uses().empty() && stored->initializer.count() <= kMostCopiedCodes)
    stored = constant(stored->initializer);
  if (coding.block_size == 0) return dequantize(stored, coding);
  Value* const scales = find_operand(frame, coding.block_scales).value;
  require(scales != nullptr, "tensor \"{}\" has no scales", info.name);
  Ints shape = info.shape;
  shape.back() = -1;
  return emit("DequantizeLinear", {stored, reshape(cast(scales, Float32), shape)},
              {{"axis", shape.size() - 1}, {"block_size", coding.block_size}});
}

Term Operation::encoded(Term real, const TensorInfo& info) {
  if (info.coding && is_float(real->element())) return quantize(real, info.coding, info.type);
  return info.type == Undefined ? real : cast(real, info.type);
}

Term Operation::input(size_t slot) { return decoded(stored(slot), info(slot)); }

Term Operation::moved(size_t slot) {
  const ElementType type = output_info().type;
  return info(slot).type == type ? stored(slot)
                                 : decoded(signed_for_floats(stored(slot), info(slot), type), info(slot));
}

Term Operation::unscaled(size_t slot) {
  return decoded(stored(slot), info(slot).type == output_info().type ? output_info() : info(slot));
}

Term Operation::weights(size_t slot, size_t data) {
  const TensorInfo& declared = info(slot);
  const ElementType type = info(data).type;
  Term values = signed_for_floats(stored(slot), declared, type);
  // The integer kernels take bytes, and these need no newer opset.
  if (type == Int8 && values->is_constant() && values->element() == Int4)
    values = constant(as_bytes(values->initializer));
  const Term real = decoded(values, declared);
  return is_float(type) ? cast(real, type) : real;
}

// An integer bias is added to the sums as it is, whatever scale it claims.
Term Operation::bias(size_t slot, size_t data, size_t weights) {
  if (!has(slot)) return {};
  const std::vector<float>& data_scales = info(data).coding.scales;
  Coding coding{.scales = info(weights).coding.scales};
  if (!is_integer(stored(slot)->element()) || data_scales.size() != 1 || !coding) return this->weights(slot, data);
  for (float& scale : coding.scales) scale *= data_scales[0];
  coding.zero_points.resize(coding.scales.size());
  return dequantize(stored(slot), coding);
}

std::optional<Ints> Operation::known(size_t slot) {
  Value* const value = stored(slot);
  std::optional<Ints> numbers = value->initializer.count() <= 2 * kMaxRank ? known_integers(value) : std::nullopt;
  if (!numbers) return std::nullopt;
  for (int64_t& number : *numbers) number = std::clamp<int64_t>(number, INT32_MIN, INT32_MAX);
  return numbers;
}

Ints Operation::numbers(size_t slot) {
  const std::optional<Ints> numbers = known(slot);
  if (!numbers) fail(ErrorCode::Unsupported, "input {} must be a short list of constant integers", slot);
  return *numbers;
}

int64_t Operation::one_number(size_t slot) {
  const Ints list = numbers(slot);
  require(list.size() == 1, "input {} is {}, but must be one number", slot, list);
  return list[0];
}

void Operation::set_output(size_t slot, Value* value) {
  const TensorInfo& declared = output_info(slot);
  value = encoded(term(value), declared);
  if (is_imaginary_pass_) {
    frame.operands[tensor_out(slot)].imaginary = value;
  } else if (declared.is_complex && !translator_->is_by_parts) {
    fail(ErrorCode::Unsupported, "it is not supported for complex numbers");
  } else {
    set_operand(slot, {value});
  }
}

void Operation::set_outputs(const Values& values) {
  require(values.size() == output_count(), "it has {} outputs, but must have {}", output_count(), values.size());
  for (size_t slot = 0; slot < values.size(); ++slot) set_output(slot, values[slot]);
}

// A value that this operator has made takes the tensor's name, by which `outputs` can ask for it.
void Operation::set_operand(size_t slot, Operand operand) {
  const std::string& name = output_info(slot).name;
  Value* const value = operand.value;
  if (output_info(slot).is_variable && value != nullptr)
    return frame.variables.assign(variable_of(frame, tensor_out(slot)), value);
  if (value != nullptr && !name.empty() && value->producer() != nullptr && value->name().starts_with(label + '/')) {
    draft.file().spend(name.size());
    value->graph().rename(*value, draft.fresh_name(name));
  }
  frame.operands[tensor_out(slot)] = operand;
}

Term Operation::activated(Term x, int8_t activation) {
  enum { kNone, kRelu, kReluN1To1, kRelu6, kTanh, kSignBit };
  switch (activation) {
    case kNone: return x;
    case kRelu: return is_float(x->element()) ? emit("Relu", {x}) : emit("Max", {x, number(x->element(), 0)});
    case kReluN1To1: return clip(x, -1, 1);
    case kRelu6: return clip(x, 0, 6);
    case kTanh: return emit("Tanh", {x});
    case kSignBit: return cast(emit("Less", {x, number(x->element(), 0)}), x->element());
    default: fail(ErrorCode::Unsupported, "activation {} is not supported", activation);
  }
}

Term Operation::rounded_like(size_t slot, Term real) { return decoded(encoded(real, info(slot)), info(slot)); }

void Operation::set_initial_output(Term real) {
  variable_of(frame, tensor_out(0)).initial = encoded(real, output_info());
}

void Operation::update(size_t slot, Term real) {
  if (info(slot).is_variable) frame.variables.assign(variable_of(frame, tensor_in(slot)), encoded(real, info(slot)));
}

}  // namespace tenrec::tflite
