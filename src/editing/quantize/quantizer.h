#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "editing/document.h"

namespace tenrec {

// web/graph/shrinking.ts names them in this order.
enum class Precision : uint8_t { Original, Float16, Int8, Int4, Dynamic, Static };

// What samples have shown of one value.
struct Observation {
  float lowest = 0;  // These two are the range to quantise it to, and have 0 between them.
  float highest = 0;
  std::vector<float> mean_squares;  // Along its last axis.
};

struct QuantizeOptions {
  Precision mode = Precision::Int8;
  size_t block_size = 32;                                    // A power of two, from 16.
  std::unordered_map<std::string, Precision> overrides;      // By the name of the layer.
  std::unordered_map<std::string, Observation> calibration;  // By the name of the value.
};

struct LayerReport {
  std::string name;  // Of its weights.
  std::string op;
  Precision precision;
  std::string_view reason;  // Why that isn't what was asked for, if it isn't.
  size_t count;
  uint64_t bytes_before;
  uint64_t bytes_after;
};

// Stores the weights of the whole model in fewer bits, and raises the opset if that needs it. If it throws, nothing has
// changed.
std::vector<LayerReport> quantize(Document& document, const QuantizeOptions& options);

// Leads each value that `calibration` has a use for through a node `Observe` of this domain, whose attribute `value` is
// its name. The host computes those.
constexpr std::string_view kObserverDomain = "tenrec.calibration";
void add_observers(Document& document);

}  // namespace tenrec
