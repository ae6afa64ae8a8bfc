#pragma once

#include "formats/tflite/emitter.h"

// What translators of several families compute alike.
namespace tenrec::tflite {

Term less(Term a, double b);
Term equal(Term a, double b);
Term atan2(Term y, Term x);
// As Where, in types for which ONNX Runtime has a kernel.
Term select(Term condition, Term chosen, Term otherwise);
// Pads or crops the `count` axes between the batch and the channels. `pads` has their starts and then their ends.
Term pad_spatially(Term x, Term pads, size_t count, Term filler = {});
// `bias` may be absent.
Term with_bias(Term x, Term bias);
// The product of a matrix with the transpose of `weights`.
Term dense(Term x, Term weights, Term bias = {});
// Runs `step` along the first axis of `sequences`. It takes the states and one item of each sequence, and gives the
// next states and items of its own. The result is the last states and the sequences of those items.
Values scan(Emitter& emitter, const Values& states, const Values& sequences, bool is_backwards,
            FunctionRef<Values(const Values&)> step);

}  // namespace tenrec::tflite
