#pragma once

#include <map>
#include <optional>

#include "formats/tflite/emitter.h"
#include "formats/tflite/operator_table.h"
#include "formats/tflite/translation.h"

namespace tenrec::tflite {

// One call of a subgraph.
struct Frame {
  Translation& translation;
  Routine& routine;
  std::map<int64_t, Operand>& operands;  // By tensor.
  Variables& variables;
};

// Throws if nothing has written the tensor, and it is neither a constant nor a variable.
Operand find_operand(const Frame& frame, int64_t tensor);

// One operator of the file, as its translator sees it. That computes on real numbers: quantised inputs are dequantised
// for it, and its results quantised. Each accessor throws `invalid-model` for a slot that the operator doesn't have.
class Operation : public Emitter {
 public:
  Operation(const Frame& frame, const FlatTable& table, std::string label);

  void run(const Translator& translator, int32_t version);
  std::string_view onnx_op() const { return translator_->onnx; }
  int32_t version() const { return version_; }

  template <class T>
  T option(int field, T fallback = {}) const {
    return options.scalar<T>(field, fallback);
  }
  Tensor custom_bytes() const;
  Attributes custom_options() const;

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool is_given(size_t slot) const { return slot < inputs_.size() && inputs_[slot] != -1; }
  bool is_written(size_t slot) const;
  // Old files leave out optional weights by making them empty.
  bool has(size_t slot) const { return is_given(slot) && info(slot).shape != Ints{0}; }

  const TensorInfo& info(size_t slot) const;
  const TensorInfo& output_info(size_t slot = 0) const;
  size_t rank(size_t slot) const { return info(slot).dims.size(); }
  // As the file declares it, perhaps kDynamic. A negative axis counts from the end.
  int64_t dim(size_t slot, int64_t axis) const;
  // The same, for a translation that can't do without it.
  int64_t size(size_t slot, int64_t axis) const;

  Operand operand(size_t slot) const;
  Term stored(size_t slot);
  Term input(size_t slot);
  // For an operator that only moves elements, which leaves quantised ones as they are.
  Term moved(size_t slot);
  // For one that LiteRT applies to quantised elements without rescaling them: real values, by the output's scale.
  Term unscaled(size_t slot);
  // For a product whose other operand is in slot `data`.
  Term weights(size_t slot, size_t data = 0);
  // Absent if the slot is.
  Term bias(size_t slot, size_t data = 0, size_t weights = 1);
  // As int64.
  Term indices(size_t slot) { return cast(stored(slot), ElementType::Int64); }
  // A short list such as axes, if it is constant. Its numbers are clamped to 32 bits.
  std::optional<Ints> known(size_t slot);
  // These throw `unsupported` if it isn't.
  Ints numbers(size_t slot);
  int64_t one_number(size_t slot);

  // Converts the value to the output's type.
  void set_output(size_t slot, Value* value);
  void set_outputs(const Values& values);
  void set_operand(size_t slot, Operand operand);
  // `activation` is one of TFLite's fused ones.
  Term activated(Term x, int8_t activation);
  // Sets the only output, after the activation in that field of the options.
  void finish(Term x, int activation_field) { set_output(0, activated(x, option<int8_t>(activation_field))); }

  // For an input that is a variable: its real value after a round trip through its type, and its next value.
  Term rounded_like(size_t slot, Term real);
  void update(size_t slot, Term real);
  // For an output that is a variable: what it holds before the first run.
  void set_initial_output(Term real);

  const Frame frame;
  const FlatTable options;

 private:
  int64_t tensor_in(size_t slot) const;
  int64_t tensor_out(size_t slot) const;
  Term decoded(Term stored, const TensorInfo& info);
  Term encoded(Term real, const TensorInfo& info);

  FlatTable table_;
  Ints inputs_;
  Ints outputs_;
  const Translator* translator_ = nullptr;
  int32_t version_ = 1;
  bool is_imaginary_pass_ = false;
};

}  // namespace tenrec::tflite
