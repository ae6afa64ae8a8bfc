// Gives libFuzzer the mutator.
#include "hooks.h"

#include "mutator.h"

using namespace tenrec::fuzz;

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  Dice dice(seed);
  const auto file = dice.one_in(kOddsOfByteMutation) ? std::nullopt : mutated({data, size}, dice);
  return file && file->size() <= max_size ? file->copy(data, max_size) : LLVMFuzzerMutate(data, size, max_size);
}

// libFuzzer would make every other mutation a crossing, and the models would soon be large and slow.
extern "C" size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* other, size_t other_size,
                                            char* result, size_t max_size, unsigned seed) {
  Dice dice(seed);
  const auto file = dice.one_in(8) ? crossed({data, size}, {other, other_size}, dice) : std::nullopt;
  return file && file->size() <= max_size ? file->copy(result, max_size) : 0;
}
