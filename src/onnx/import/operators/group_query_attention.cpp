// ONNX Runtime's attention for decoders, which also keeps their KV cache.
#include <algorithm>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/attention_parts.h"
#include "onnx/import/operators/microsoft_attention.h"
#include "ops/cache.h"
#include "ops/indexing.h"
#include "ops/rotary.h"

namespace tenrec {
namespace {

using enum ElementType;

// An input for the values follows that for the keys, as the sines do the cosines and the keys' norm the queries'.
enum Input : uint8_t {
  kQueries,
  kKeys,
  kValues,
  kPast,
  kLastPlaces = 5,
  kTotalLength,
  kCosines,
  kPositions = 9,
  kBias,
  kSinks,
  kCacheScale,
  kNormWeight = 14,
};

// The places of `tokens` new tokens in sequences that then have `lengths`, as [batch, tokens].
Expr token_places(Expr tokens, Expr lengths) {
  return tokens.builder->unsqueeze(apply("Max", lengths - tokens, 0), {1}) + tokens.builder->iota(tokens);
}

Expr token_positions(ImportContext& node, Expr tokens, Expr lengths) {
  if (!node.has_input(kPositions)) return token_places(tokens, lengths);
  // A first prompt counts on from its first position.
  const Expr given = node.cast(node.input(kPositions), Int64);
  return where(apply("Equal", node.cast(node.input(kTotalLength), Int64), tokens),
               node.slice(node.slice(given, 0, 0, 1), 1, 0, 1) + node.iota(tokens), given);
}

// The new queries, keys and values as [batch, tokens, heads, size], normalised and rotated. A layer that only reads
// another's cache has no new keys, and if that is known now, this gives the queries alone.
Values new_operands(ImportContext& node, Expr lengths) {
  const int64_t heads = positive_count(node, "num_heads");
  const int64_t key_heads = positive_count(node, "kv_num_heads");
  Values operands;
  if (node.has_input(kKeys) || node.has_input(kValues)) {
    operands.push_back(split_heads(node.input(kQueries), heads));
    const Expr count = node.size_of(node.input(kKeys), 1) + node.size_of(node.input(kValues), 1);
    if (count->scalar() != 0 || !node.has_input(kPast)) {
      for (const Input part : {kKeys, kValues}) operands.push_back(split_heads(node.input(part), key_heads));
    }
  } else {
    operands = split_in_three(split_heads(node.input(kQueries), heads + 2 * key_heads), 2,
                              node.ints({heads, key_heads, key_heads}));
  }

  const Expr tokens = node.size_of(operands[kQueries], 1);
  const bool rotates = node.attributes.flag("do_rotary");
  const Rotary rotation{.interleaved = node.attributes.flag("rotary_interleaved"), .width = Rotary::kAnyWidth};
  const Attributes norm{{"axis", -1}, {"epsilon", node.attributes.real("qk_norm_epsilon", 1e-6F)}};
  const bool normalizes = node.has_input(kNormWeight + 1) || node.has_input(kNormWeight);
  for (size_t input = kCosines; input <= kPositions; ++input) node.optional_input(input);
  Expr positions = rotates ? token_positions(node, tokens, lengths) : Expr();
  for (size_t part = 0; part < std::min<size_t>(operands.size(), 2); ++part) {
    if (normalizes)
      operands[part] = node.onnx("RMSNormalization", {operands[part], node.input(kNormWeight + part)}, norm);
    if (!rotates) continue;
    // There is a key for each query, or it turns out that there is none.
    const Expr count = node.size_of(operands[part], 1);
    if ((count - tokens)->scalar() != 0) positions = first_along(positions, 1, count * tokens);
    const auto table = [&](size_t input) {
      return node.unsqueeze(look_up(node.input(input), positions, "the position"), {2});
    };
    operands[part] = node.emit("Rotary", {operands[part], table(kCosines), table(kCosines + 1)}, rotation);
  }
  return operands;
}

// How a cache holds its rows: as they are, as int8, or as pairs of 4-bit codes that count from -8, the first one low.
class CacheFormat {
 public:
  // `part` is 0 for the keys and 1 for the values.
  CacheFormat(ImportContext& node, size_t part) : node_(node), bits_(node.attributes.integer("kv_cache_bit_width", 0)) {
    const size_t kind =
        node.attributes.choice(part == 0 ? "k_quant_type" : "v_quant_type", {"NONE", "PER_TENSOR", "PER_CHANNEL"});
    node.optional_input(kCacheScale + part);
    if (kind == 0) return;
    require(bits_ == 4 || bits_ == 8, "kv_cache_bit_width is {}, but must be 4 or 8", bits_);
    scale_ =
        node.reshape(node.input(kCacheScale + part), {kind == 1 ? 1 : positive_count(node, "kv_num_heads"), 1, -1});
  }

  Expr encode(Expr rows) const {
    if (scale_.value == nullptr) return rows;
    const double limit = bits_ == 8 ? 128 : 8;
    const Expr codes =
        apply("Min", apply("Max", apply("Round", node_.cast(rows, Float32) * (1 / scale_)), -limit), limit - 1);
    if (bits_ == 8) return node_.cast(codes, Int8);
    const Expr pairs = node_.regroup(codes + 8, {1, 1, 1, -1, 2}, {0, 1, 2, -1, -1});
    return node_.cast(node_.gather(pairs, node_.integer(0), 4) + node_.gather(pairs, node_.integer(1), 4) * 16, Uint8);
  }

  Expr decode(Expr cache) const {
    if (scale_.value == nullptr) return cache;
    const Expr numbers = node_.cast(cache, Float32);
    if (bits_ == 8) return numbers * scale_;
    const Expr bytes = node_.unsqueeze(numbers, {4});
    const Expr high = apply("Floor", bytes / 16);
    return (node_.regroup(node_.concat({bytes - high * 16, high}, 4), {1, 1, 1, 2}, {0, 1, 2, 3}) - 8) * scale_;
  }

 private:
  ImportContext& node_;
  int64_t bits_;
  Expr scale_;
};

// The bias has a column for each token of a sequence, of which a sliding cache has dropped the first `dropped`.
Expr slide_bias(const AttentionParts& attention, Expr dropped) {
  ImportContext& node = attention.node;
  const Expr columns =
      apply("Min", with_trailing_axes(dropped, 3) + attention.key_places(), node.size_of(attention.bias, 3) - 1);
  const Expr one = node.ints({1});
  const Expr bias = apply("Expand", attention.bias, node.concat({node.size_of(dropped, 0), one, one, one}));
  const Expr rows = node.concat({node.size_of(bias, 1), node.size_of(bias, 2), one});
  return node.emit("GatherElements", {bias, apply("Expand", columns, rows)}, Gather{.axis = 3});
}

// Output 3: the scores or their softmax, with zeros for the keys that a query doesn't see.
Expr shown_scores(AttentionParts attention, const Attention& core, Expr lengths, Expr sinks, bool after_softmax) {
  ImportContext& node = attention.node;
  const Expr total = node.reshape(node.cast(node.input(kTotalLength), Int64), {1});
  attention.k = first_along(attention.k, 2, total);
  if (attention.bias.value != nullptr) attention.bias = first_along(attention.bias, 3, total);
  const Expr scores = attention.biased(AttentionParts::capped(attention.scores(), core.cap));
  Expr ends = with_trailing_axes(lengths, 3);
  if (core.causal) {
    ends = apply("Min", ends, node.unsqueeze(token_places(attention.length(attention.q), lengths), {1, 3}) + 1);
  }
  const Expr distances = ends - attention.key_places();
  Expr seen = apply("Greater", distances, 0);
  if (core.window > 0) {
    seen = apply("And", seen, apply("LessOrEqual", distances, node.integer(static_cast<int64_t>(core.window))));
  }
  const Expr shown = where(seen, scores, number_like(scores, after_softmax ? kMasked : 0));
  if (!after_softmax) return shown;
  if (sinks.value == nullptr) return node.onnx("Softmax", {shown});
  const Expr column = apply("Expand", node.reshape(sinks, {-1, 1, 1}), node.shape_of(node.slice(attention.q, 3, 0, 1)));
  return node.slice(node.onnx("Softmax", {node.concat({shown, column}, 3)}), 3, 0, -1);
}

void expand_group_query_attention(ImportContext& node) {
  const int64_t window = node.attributes.integer("local_window_size", -1);
  require(window == -1 || window > 0, "local_window_size is {}", window);
  const Attention core{.cap = node.attributes.real("softcap", 0),
                       .causal = node.attributes.flag("causal", true),
                       .window = static_cast<size_t>(std::clamp<int64_t>(window, 0, INT32_MAX)),
                       .crops_mask = true};
  const Expr lengths = node.reshape(node.cast(node.input(kLastPlaces), Int64), {-1}) + 1;
  const Expr total = node.input(kTotalLength);
  const Values operands = new_operands(node, lengths);
  const bool slides = node.attributes.flag("sliding_window_cache");
  const int64_t shown_stage = node.attributes.integer("qk_output", 0);
  require(!slides || (window > 0 && operands.size() == 3 && shown_stage == 0),
          "sliding_window_cache needs a window and new keys, and can't go with qk_output");

  Expr key_counts = lengths;
  const auto cached = [&](size_t part) {
    const CacheFormat format(node, part);
    Values cache;
    if (operands.size() == 1) {
      cache.push_back(node.input(kPast + part));
    } else {
      const Expr rows = format.encode(swap_heads_and_sequence(node.expr(operands[kKeys + part])));
      const bool has_past = node.has_input(kPast) || node.has_input(kPast + 1);
      cache = node.emit_all(slides ? "SlideCache" : "WriteCache",
                            {has_past ? node.input(kPast + part) : node.slice(rows, 2, 0, 0), rows, lengths, total},
                            KvCache{.window = slides ? static_cast<int64_t>(core.window) : 0}, slides ? 3 : 1);
    }
    node.set_output(1 + part, cache[KvCache::kPresent]);
    if (slides) key_counts = node.expr(cache[KvCache::kRowCounts]);
    return format.decode(node.expr(cache[slides ? KvCache::kAllRows : KvCache::kPresent]));
  };
  const Expr keys = cached(0);
  AttentionParts attention(node, swap_heads_and_sequence(node.expr(operands[kQueries])), keys, cached(1),
                           given_scale(node));
  attention.bias = node.optional_input(kBias);
  if (slides && attention.bias.value != nullptr) attention.bias = slide_bias(attention, lengths - key_counts);
  Expr sinks = node.optional_input(kSinks);
  if (node.attributes.integer("smooth_softmax", 0) == 1 && sinks.value == nullptr) {
    sinks = apply("Expand", number_like(attention.q, 0), node.size_of(attention.q, 1));
  }
  node.set_output(0, pack_heads(attention.on_core(core, key_counts, sinks)));
  if (node.wants(3)) {
    require(shown_stage == 1 || shown_stage == 2, "qk_output is {}, but must be 1 or 2 for output 3", shown_stage);
    node.set_output(3, shown_scores(attention, core, lengths, sinks, shown_stage == 2));
  }
}

// A bias for each pair of blocks, as [layouts, rows * blocks], from layouts in compressed sparse rows. The padding of
// `columns` lands in one more row, which nothing reads.
Expr block_biases(ImportContext& node, Expr row_starts, Expr columns, Expr blocks) {
  const auto scatter = [&](Expr background, Expr width, Expr places, double value, const Attributes& attributes) {
    const Expr filled = apply("Expand", background, node.concat({node.size_of(places, 0), width}));
    return node.onnx("ScatterElements",
                     {filled, places, apply("Expand", number_like(background, value), node.shape_of(places))},
                     attributes.with({{"axis", 1}}));
  };
  const Expr row_ends =
      scatter(node.integer(0), node.size_of(columns, 1) + 1, node.slice(row_starts, 1, 1), 1, {{"reduction", "add"}});
  const Expr rows = node.slice(node.onnx("CumSum", {row_ends, node.integer(1)}), 1, 0, -1);
  const Expr places = rows * blocks + bounded(apply("Max", columns, 0), blocks, "the block");
  return scatter(number_like(node.input(kQueries), kMasked), (blocks + 1) * blocks, places, 0, {});
}

// Grouped-query attention in which each head sees only some blocks of keys. The heads take the layouts in turn.
void expand_sparse_attention(ImportContext& node) {
  const Expr size = node.integer(positive_count(node, "sparse_block_size"));
  const Expr blocks = node.size_of(node.input(5), 1) - 1;
  const Expr lengths = node.cast(node.input(8), Int64);
  const Expr rows = bounded(token_places(node.size_of(node.input(kQueries), 1), lengths) / size, blocks, "the block");
  const Expr pairs = with_trailing_axes(rows, 1) * blocks + node.iota(node.input(7)) / size;
  const Expr layouts =
      apply("Mod", node.iota(node.integer(positive_count(node, "num_heads"))), node.size_of(node.input(5), 0));
  const Expr biases = node.gather(block_biases(node, node.input(5), node.input(6), blocks), layouts);
  Values inputs;
  for (size_t input = kQueries; input < kLastPlaces; ++input) inputs.push_back(node.optional_input(input));
  inputs.append(Values{lengths - 1, node.input(7), node.optional_input(9), node.optional_input(10), nullptr,
                       node.transpose(node.gather(biases, pairs, 1), {1, 0, 2, 3})});
  node.set_outputs(node.import_as(
      kMicrosoftDomain, "GroupQueryAttention", 1, inputs,
      node.attributes.only({"num_heads", "kv_num_heads", "scale", "do_rotary", "rotary_interleaved"}), 3));
}

constexpr Importer kImporters[] = {
    {"GroupQueryAttention", 1, expand_group_query_attention, kMicrosoftDomain},
    {"SparseAttention", 1, expand_sparse_attention, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> group_query_attention_importers() { return kImporters; }

}  // namespace tenrec
