// ONNX Runtime has no complex type, so a complex tensor is two real ones.
#include "formats/tflite/operation.h"

namespace tenrec::tflite {
namespace {

// Converters write a transform of one axis as one of two, whose first has a length of 1.
void translate_rfft_2d(Operation& op) {
  const Term lengths = op.indices(1);
  const auto transformed = [&](Term signal, int64_t axis, bool is_one_sided) {
    return op.emit("DFT", {signal, op.gather(lengths, op.integer(axis)), op.integer(axis - 3)},
                   {{"onesided", is_one_sided}});
  };
  Term spectrum = transformed(op.unsqueeze(op.input(0), {-1}), 1, true);
  if (known_integers(op.gather(lengths, op.integer(0))) != Ints{1} || op.dim(0, -2) != 1)
    spectrum = transformed(spectrum, 0, false);
  op.set_operand(0, {op.gather(spectrum, op.integer(0), -1), op.gather(spectrum, op.integer(1), -1)});
}

Operand complex_input(const Operation& op) {
  const Operand x = op.operand(0);
  require(x.imaginary != nullptr, "its input must be complex");
  return x;
}

void translate_real(Operation& op) { op.set_output(0, complex_input(op).value); }
void translate_imag(Operation& op) { op.set_output(0, complex_input(op).imaginary); }

void translate_complex_abs(Operation& op) {
  const Operand x = complex_input(op);
  const Term real = op.term(x.value);
  const Term imaginary = op.term(x.imaginary);
  op.set_output(0, op.emit("Sqrt", {real * real + imaginary * imaginary}));
}

constexpr Translator kTranslators[] = {
    {131, "RFFT2D", translate_rfft_2d},
    {134, "REAL", translate_real},
    {133, "IMAG", translate_imag},
    {135, "COMPLEX_ABS", translate_complex_abs},
};

}  // namespace

std::span<const Translator> signal_translators() { return kTranslators; }

}  // namespace tenrec::tflite
