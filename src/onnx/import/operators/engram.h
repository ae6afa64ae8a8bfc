#pragma once

#include "onnx/import/import_context.h"

// Engram, a language model's memory of n-grams: hashing finds its rows, and a gate lets them in.
namespace tenrec {

void expand_ngram_hash_mapping(ImportContext& node);
void expand_engram_gate(ImportContext& node);

}  // namespace tenrec
