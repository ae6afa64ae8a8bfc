// The libFuzzer target for loading and running. Few mutations of bytes would get past the reader.
#include "exercises.h"
#include "hooks.h"

const size_t tenrec::fuzz::kOddsOfByteMutation = 20;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  // Models that don't load would crowd the corpus, and few of their mutants load either.
  constexpr int kLeaveOutOfCorpus = -1;
  return tenrec::fuzz::load_and_run({data, size}) ? 0 : kLeaveOutOfCorpus;
}
