#include <algorithm>

#include "base/checked.h"
#include "base/limits.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/tabular.h"

namespace tenrec {
namespace {

void import_concat(ImportContext& node) {
  const Expr a = node.input(0);
  const Expr b = node.input(1);
  node.become(node.op, {apply("Expand", a, node.shape_of(b)), apply("Expand", b, node.shape_of(a))});
}

void import_full_match(ImportContext& node) {
  node.become(node.op, {node.input(0)}, node.attributes.only({"pattern"}));
}

void import_normalizer(ImportContext& node) {
  node.set_output(0,
                  node.emit(node.op, {node.input(0)},
                            node.attributes.only({"case_change_action", "is_case_sensitive", "locale", "stopwords"})));
}

void import_split(ImportContext& node) {
  node.set_outputs(node.emit_all(node.op, {node.input(0)}, node.attributes.only({"delimiter", "maxsplit"}), 2));
}

void import_tokenizer(ImportContext& node) {
  const std::span<const std::string> separators = node.attributes.strings("separators");
  const std::string_view token = node.attributes.string("tokenexp", "");
  require(separators.empty() != token.empty(), "it must have either separators or a tokenexp");
  if (separators.size() > kMaxNesting) fail(ErrorCode::Limit, "it has more than {} separators", kMaxNesting);
  const int64_t shortest = node.attributes.integer("mincharnum");
  require(shortest > 0, "mincharnum is {}, but must be positive", shortest);
  Attributes attributes{{"mincharnum", shortest},
                        {"mark", node.attributes.flag("mark")},
                        {"pad_value", node.attributes.string("pad_value")}};
  if (token == "." || (separators.size() == 1 && separators[0].empty())) {
    attributes.set({"tokenexp", "(?s)."});  // Both ask for every character.
  } else {
    attributes.set(*node.attributes.find(token.empty() ? "separators" : "tokenexp"));
  }
  node.set_output(0, node.emit(node.op, {node.input(0)}, attributes));
}

void import_tf_idf(ImportContext& node) {
  const Attributes& given = node.attributes;
  const int64_t shortest = given.integer("min_gram_length");
  const int64_t longest = given.integer("max_gram_length");
  const int64_t skips = given.integer("max_skip_count");
  require(shortest > 0 && longest >= shortest && skips >= 0, "there are no n-grams of {} to {} items with {} skips",
          shortest, longest, skips);
  int64_t width = 0;
  for (const int64_t column : given.ints("ngram_indexes")) {
    require(column >= 0, "ngram_indexes holds {}", column);
    width = std::max(width, checked_add(column, 1));
  }
  Attributes attributes =
      given.only({"min_gram_length", "max_gram_length", "max_skip_count", "ngram_counts", "ngram_indexes"})
          .with({{"width", width}, {"mode", given.string("mode")}});
  const std::span<const float> weights = given.floats("weights");
  if (given.choice("mode", {"TF", "IDF", "TFIDF"}) != 0 && !weights.empty()) {
    require_length("weights", weights.size(), given.ints("ngram_indexes").size());
    attributes.set({"weights", weights});
  }
  const Expr x = node.input(0);
  const Expr pool = node.constant(required_list(node, {"pool_int64s", "pool_strings"}));
  node.set_output(
      0, node.emit(node.op, {is_integer(x->element()) ? node.cast(x, ElementType::Int64) : x, pool}, attributes));
}

void import_murmur_hash(ImportContext& node) {
  node.become(node.op, {node.input(0)}, node.attributes.only({"seed", "positive"}));
}

constexpr Importer kImporters[] = {
    {"RegexFullMatch", 20, import_full_match},
    {"StringConcat", 20, import_concat},
    {"StringNormalizer", 10, import_normalizer},
    {"StringSplit", 20, import_split},
    {"TfIdfVectorizer", 9, import_tf_idf},
    {"Tokenizer", 1, import_tokenizer, kMicrosoftDomain},
    {"MurmurHash3", 1, import_murmur_hash, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> string_importers() { return kImporters; }

}  // namespace tenrec
