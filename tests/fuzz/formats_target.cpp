// The libFuzzer target for the readers of TFLite and .ort files, and for the models that they give.
#include "exercises.h"
#include "flat_mutations.h"

using namespace tenrec::fuzz;

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  Dice dice(seed);
  if (!is_flat({data, size}) || dice.one_in(4)) return LLVMFuzzerMutate(data, size, max_size);
  return flat_mutant({data, size}, dice).copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (const std::optional<std::string> onnx = converted({data, size})) {
    load_and_run(*onnx);
    read_and_rewrite(*onnx);
  }
  return 0;
}
