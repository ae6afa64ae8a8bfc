// The libFuzzer target for reading and rewriting, on mutations of bytes and of structure alike.
#include "exercises.h"
#include "hooks.h"

const size_t tenrec::fuzz::kOddsOfByteMutation = 2;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  tenrec::fuzz::read_and_rewrite({data, size});
  return 0;
}
