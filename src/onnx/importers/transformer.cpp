// How transformers embed tokens and their positions.
#include "onnx/importer_table.h"
#include "onnx/importers/heads.h"

namespace tenrec {
namespace {

using enum ElementType;

// `x` is [batch, sequence, heads, size] if `packed`, else [batch, heads, sequence, size]. The tables are inputs
// `tables` and the next, with a row for each position, or without `positions` for each token.
void set_rotated_output(ImportContext& node, Expr x, bool packed, size_t tables, Expr positions) {
  const int64_t width = node.attributes.integer("rotary_embedding_dim", 0);
  require(width >= 0, "rotary_embedding_dim is {}", width);
  const auto table = [&](size_t input) {
    const Expr rows =
        positions.value != nullptr ? look_up(node.input(input), positions, "the position") : node.input(input);
    return node.unsqueeze(rows, {packed ? -2 : -3});
  };
  const Expr y = node.emit("Rotary", {x, table(tables), table(tables + 1)},
                           {{"interleaved", node.attributes.flag("interleaved")}, {"width", width}});
  node.set_output(0, packed ? merge_heads(y) : y);
}

void import_rotary_embedding(ImportContext& node) {
  const bool packed = has_packed_heads(node, node.input(0), "num_heads");
  node.ignore({"num_heads"});
  const Expr x = packed ? split_heads(node.input(0), head_count(node, "num_heads")) : node.input(0);
  set_rotated_output(node, x, packed, 1, node.optional_input(3));
}

// A single position is that of the first token. Without `num_heads`, a head is as wide as the tables cover.
void import_microsoft_rotary_embedding(ImportContext& node) {
  if (node.attributes.flag("is_packed_batching") || node.attributes.real("scale", 1) != 1) {
    fail(ErrorCode::Unsupported, "is_packed_batching and scale are not supported");
  }
  Expr x = node.input(0);
  const bool packed = x->rank() == 3;
  const bool counted = node.attributes.integer("num_heads", 0) != 0;
  if (packed) {
    x = split_heads(x, counted ? node.ints({head_count(node, "num_heads")})
                               : node.size_of(x, 2) / (node.size_of(node.input(2), 1) * 2));
  }
  Expr positions = node.cast(node.input(1), Int64);
  if (positions->rank() < 2) positions = node.reshape(positions, {1}) + positions_along(x, packed ? 1 : 2);
  set_rotated_output(node, x, packed, 2, positions);
}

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
    {"EmbedLayerNormalization", 1, expand_embed_layer_norm, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> transformer_importers() { return kImporters; }

}  // namespace tenrec
