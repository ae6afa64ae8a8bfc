// How transformers embed tokens and their positions.
#include <algorithm>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/engram.h"
#include "onnx/import/operators/heads.h"
#include "ops/rotary.h"

namespace tenrec {
namespace {

using enum ElementType;

// `x` is [batch, sequence, heads, size] if `packed`, else [batch, heads, sequence, size]. The tables are inputs
// `tables` and the next, with a row for each position, or without `positions` for each token. With `shares`, the
// positions come in several streams, and an entry is the sum of the streams' entries times their shares.
void set_rotated_output(ImportContext& node, Expr x, bool packed, size_t tables, Expr positions, Expr shares = {}) {
  const int64_t width = node.attributes.integer("rotary_embedding_dim", 0);
  require(width >= 0, "rotary_embedding_dim is {}", width);
  const auto table = [&](size_t input) {
    Expr rows = positions.value != nullptr ? look_up(node.input(input), positions, "the position") : node.input(input);
    if (shares.value != nullptr) rows = node.squeeze(reduce("ReduceSum", rows * shares, {0}), {0});
    return node.unsqueeze(rows, {packed ? -2 : -3});
  };
  const Expr y = node.emit("Rotary", {x, table(tables), table(tables + 1)},
                           Rotary{.interleaved = node.attributes.flag("interleaved"), .width = width});
  node.set_output(0, packed ? merge_heads(y) : y);
}

void import_rotary_embedding(ImportContext& node) {
  const bool packed = has_packed_heads(node, node.input(0), "num_heads");
  node.ignore({"num_heads"});
  const Expr x = packed ? split_heads(node.input(0), positive_count(node, "num_heads")) : node.input(0);
  set_rotated_output(node, x, packed, 1, node.optional_input(3));
}

// A single position is that of the first token. Without `num_heads`, a head is as wide as the tables cover.
void import_microsoft_rotary_embedding(ImportContext& node) {
  node.ignore({"is_packed_batching", "scale"});  // Neither changes ONNX Runtime's result.
  Expr x = node.input(0);
  const bool packed = x->rank() == 3;
  const bool counted = node.attributes.integer("num_heads", 0) != 0;
  if (packed) {
    x = split_heads(x, counted ? node.ints({positive_count(node, "num_heads")})
                               : node.size_of(x, 2) / (node.size_of(node.input(2), 1) * 2));
  }
  Expr positions = node.cast(node.input(1), Int64);
  if (positions->rank() < 2) positions = node.reshape(positions, {1}) + positions_along(x, packed ? 1 : 2);
  set_rotated_output(node, x, packed, 2, positions);
}

// A token has a position in time, height and width, and each pair of a head turns by one of those. The three have a
// section of the pairs each, or take turns for as long as their sections last, after which time has the rest.
void import_multimodal_rotary_embedding(ImportContext& node) {
  node.ignore({"is_packed_batching", "num_heads"});
  const Ints& sections = node.attributes.ints("mrope_section");
  const auto is_size = [](int64_t size) { return size >= 0 && size <= INT32_MAX; };
  require(sections.size() == 3 && std::all_of(sections.begin(), sections.end(), is_size),
          "mrope_section is {}, but must be three sizes", sections);
  const Expr pairs = node.iota(node.integer(sections[0] + sections[1] + sections[2]));
  Expr streams;
  if (node.attributes.flag("mrope_layout")) {
    const Expr turns = apply("Mod", pairs, 3);
    streams = where(apply("Less", pairs / 3, node.gather(node.ints(sections), turns)), turns, node.integer(0));
  } else {
    const auto reaches = [&](int64_t start) {
      return node.cast(apply("GreaterOrEqual", pairs, node.integer(start)), Int64);
    };
    streams = reaches(sections[0]) + reaches(sections[0] + sections[1]);
  }
  const Expr x = node.input(0);
  const Expr chosen = apply("Equal", with_trailing_axes(node.ints({0, 1, 2}), 3), streams);
  const Expr shares = node.cast(chosen, node.input(2)->element()) * node.attributes.real("scale", 1);
  const bool packed = x->rank() == 3;
  require(node.input(1)->rank() == 3, "the positions are {}, but must be [3, batch, sequence]", node.input(1)->type);
  set_rotated_output(node, packed ? split_heads(x, positive_count(node, "num_heads")) : x, packed, 2, node.input(1),
                     shares);
}

void expand_gated_add(ImportContext& node) { node.set_output(0, node.input(0) + node.input(1) * node.input(2)); }

// Output 1 counts each sequence's tokens, for the mask_index of ONNX Runtime's Attention.
void expand_embed_layer_norm(ImportContext& node) {
  node.ignore({"mask_index_type"});
  const Expr tokens = node.input(0);
  Expr sum = look_up(node.input(2), tokens, "the token") +
             look_up(node.input(3), node.has_input(8) ? node.input(8) : positions_along(tokens, 1), "the position");
  if (node.has_input(1) || node.has_input(4)) sum = sum + look_up(node.input(4), node.input(1), "the segment");
  const Expr y = node.onnx("LayerNormalization", {sum, node.input(5), node.input(6)},
                           {{"epsilon", node.attributes.real("epsilon", 1e-12F)}});
  const Expr counts =
      node.has_input(7)
          ? node.squeeze(reduce("ReduceSum", node.cast(apply("Equal", node.input(7), 1), Int32), {1}), {1})
          : apply("Expand", node.scalar(Int32, 0), node.size_of(tokens, 0));
  node.set_outputs({y, counts, sum});
}

constexpr Importer kImporters[] = {
    {"RotaryEmbedding", 23, import_rotary_embedding},
    {"RotaryEmbedding", 1, import_microsoft_rotary_embedding, kMicrosoftDomain},
    {"MRotaryEmbedding", 1, import_multimodal_rotary_embedding, kMicrosoftDomain},
    {"GatedAdd", 1, expand_gated_add, kMicrosoftDomain},
    {"EngramGate", 1, expand_engram_gate, kMicrosoftDomain},
    {"NGramHashMapping", 1, expand_ngram_hash_mapping, kMicrosoftDomain},
    {"EmbedLayerNormalization", 1, expand_embed_layer_norm, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> transformer_importers() { return kImporters; }

}  // namespace tenrec
