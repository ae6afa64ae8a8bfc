#pragma once

#include <string>
#include <vector>

#include "editing/quantize/fixed_values.h"
#include "editing/quantize/weight_roles.h"

namespace tenrec {

// An input of a node that reads a layer's weights, perhaps through Identity, Transpose and the edges of subgraphs.
struct Reader {
  // Whether it has a form for integer activations, which are its first input.
  bool is_product() const { return role == Role::Matrix || role == Role::Filters; }
  // The name of that input's value.
  const std::string& input_name() const { return scope->original(*node->input(0)).name(); }

  Scope* scope;
  Node* node;
  size_t slot;
  Role role;
  size_t axis;  // Of the channels as the node sees them. If that isn't the layer's, it sees a transposed matrix.
};

// A tensor of weights, and all that read it.
struct Layer {
  size_t channels() const { return static_cast<size_t>(shape[axis]); }
  size_t depth() const { return count / channels(); }

  Scope* scope;
  Value* weights;
  Values copies;     // The weights themselves, and any that are equal.
  ElementType type;  // float32 or float16.
  Ints shape;
  size_t count;
  size_t axis;
  uint64_t bytes;               // In the file, with those of its copies.
  std::vector<Reader> readers;  // The first has a role.
};

// Those that are large enough to gain from fewer bits.
std::vector<Layer> find_layers(Document& document, const FixedValues& fixed);

// Makes one of the layers whose channels are equal. Exporters write tied embeddings twice, once transposed.
void merge_copies(std::vector<Layer>& layers, const FixedValues& fixed);

}  // namespace tenrec
