#pragma once

#include <optional>
#include <unordered_map>

#include "editing/document.h"
#include "onnx/import/graph_importer.h"

namespace tenrec {

// The values that follow from constants alone by a few cheap nodes, as exporters cut up, join and cast weights. An
// input's default counts as a constant, as it does for running.
class FixedValues {
 public:
  explicit FixedValues(Document& document);

  // The bytes that the constants behind the value take in a file. Nothing unless it is fixed.
  std::optional<uint64_t> bytes_behind(Scope& scope, Value& value) const;
  // The largest of those constants, for a fixed value that is its own original.
  const Value* source_of(const Value& original) const;
  // They may be deferred. None unless the value is fixed, and can be computed.
  Tensor elements(Scope& scope, Value& value) const;

 private:
  struct Derivation {
    size_t nodes = 0;  // One that is reached twice counts twice.
    uint64_t bytes = 0;
    const Value* source = nullptr;
  };

  std::optional<Derivation> derivation_of(Scope& scope, Value& value) const;
  void derive(Scope& scope, const Node& node);

  Document& document_;
  std::unordered_map<const Value*, Derivation> derivations_;
};

// The main graph's, and then those of all subgraphs, each after the one around it.
SmallVector<Scope*> all_scopes(Document& document);

}  // namespace tenrec
