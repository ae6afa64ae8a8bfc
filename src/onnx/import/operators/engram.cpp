#include "onnx/import/operators/engram.h"

#include "onnx/import/operators/heads.h"

namespace tenrec {
namespace {

// Each token of an n-gram takes a few nodes.
constexpr int64_t kLongestNgram = 64;

}  // namespace

void expand_ngram_hash_mapping(ImportContext& node) {
  const int64_t longest = node.attributes.integer("max_ngram_size");
  require(longest >= 2, "max_ngram_size is {}", longest);
  if (longest > kLongestNgram) fail(ErrorCode::Limit, "max_ngram_size is over {}", kLongestNgram);
  const Expr ids = node.input(0);
  const Expr count = node.size_of(ids, 1);
  const Expr past_shape = node.concat({node.size_of(ids, 0), node.ints({longest - 1})});
  const Expr padding = node.cast(node.integer(node.attributes.integer("pad_id")), ids->element());
  const Expr past = node.has_input(3) ? reshape_to(node.input(3), past_shape) : apply("Expand", padding, past_shape);
  const Expr history = node.concat({past, ids}, 1);
  const Expr places = node.unsqueeze(node.iota(count), {1, 2});
  Values mixes;
  for (int64_t back = 0; back < longest; ++back) {
    const Expr term = node.gather(history, places + node.integer(longest - 1 - back), 1) *
                      node.gather(node.input(1), node.integer(back));
    mixes.push_back(back == 0 ? term : apply("Xor", node.expr(mixes.back()), term));
  }
  const Expr sizes = node.reshape(node.input(2), {longest - 1, positive_count(node, "n_head_per_ngram")});
  node.set_outputs(
      {merge_heads(apply("Mod", node.concat(Values(mixes.slice(1)), 2), sizes)), node.slice(history, 1, 1 - longest)});
}

void expand_engram_gate(ImportContext& node) {
  const Attributes norm{{"epsilon", node.attributes.real("epsilon", 1e-5F)}};
  const auto normalized = [&](size_t input) {
    return node.onnx("RMSNormalization", {node.input(input), node.input(3 + input)}, norm);
  };
  const Expr keys = normalized(0);
  const Expr dot = reduce("ReduceSum", keys * normalized(1), {3}) * node.cast(default_scale(keys), keys->element());
  const Expr root = apply("Sign", dot) * apply("Sqrt", apply("Max", apply("Abs", dot), 1e-6));
  node.set_output(0, apply("Sigmoid", root) * node.unsqueeze(node.input(2), {2}));
}

}  // namespace tenrec
