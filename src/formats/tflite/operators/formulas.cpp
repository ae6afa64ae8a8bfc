#include "formats/tflite/operators/formulas.h"

#include <numbers>

#include "tensor/shape.h"

namespace tenrec::tflite {

Term less(Term a, double b) { return a.emitter->emit("Less", {a, a.emitter->number(a->element(), b)}); }
Term equal(Term a, double b) { return a.emitter->emit("Equal", {a, a.emitter->number(a->element(), b)}); }

Term atan2(Term y, Term x) {
  Emitter& emitter = *y.emitter;
  const Term angle = emitter.emit("Atan", {y / x});
  const Term opposite = emitter.where(less(y, 0), angle - std::numbers::pi, angle + std::numbers::pi);
  const Term is_origin = emitter.emit("And", {equal(x, 0), equal(y, 0)});
  return emitter.where(is_origin, y, emitter.where(less(x, 0), opposite, angle));
}

Term select(Term condition, Term chosen, Term otherwise) {
  Emitter& emitter = *condition.emitter;
  const ElementType type = chosen->element();
  const bool is_narrow = type == ElementType::Bool || (is_integer(type) && encoded_bits(type) < 32);
  const ElementType wide = is_narrow ? ElementType::Int32 : type;
  return emitter.cast(emitter.where(condition, emitter.cast(chosen, wide), emitter.cast(otherwise, wide)), type);
}

// ONNX Runtime's optimiser overlooks Pad's `axes`, so all are listed.
Term pad_spatially(Term x, Term pads, size_t count, Term filler) {
  Emitter& emitter = *x.emitter;
  const Term none = emitter.ints({0});
  const auto half = [&](size_t first) { return emitter.gather(pads, emitter.ints(axis_range(first, first + count))); };
  Values inputs{x, emitter.concat({none, half(0), none, none, half(count), none})};
  if (filler.value != nullptr) inputs.push_back(filler);
  return emitter.emit("Pad", inputs);
}

Term with_bias(Term x, Term bias) { return bias.value == nullptr ? x : x + bias; }

Term dense(Term x, Term weights, Term bias) {
  Values inputs{x, weights};
  if (bias.value != nullptr) inputs.push_back(bias);
  return x.emitter->emit("Gemm", inputs, {{"transB", 1}});
}

Values scan(Emitter& emitter, const Values& states, const Values& sequences, bool is_backwards,
            FunctionRef<Values(const Values&)> step) {
  Values inputs = states;
  inputs.append(sequences);
  Scope body = Draft::new_scope("body");
  SmallVector<ElementType> types;
  emitter.draft.within(body, [&] {
    Values items;
    for (const Value* input : inputs) items.push_back(emitter.add_input({.element = input->element()}));
    for (Value* result : step(items)) {
      emitter.add_output(result);
      types.push_back(result->element());
    }
  });
  Attributes attributes{{"num_scan_inputs", sequences.size()}};
  if (is_backwards) {
    attributes.set({"scan_input_directions", Ints(sequences.size(), 1)});
    attributes.set({"scan_output_directions", Ints(types.size() - states.size(), 1)});
  }
  return emitter.emit_all("Scan", inputs, attributes, types, {&body, 1});
}

}  // namespace tenrec::tflite
