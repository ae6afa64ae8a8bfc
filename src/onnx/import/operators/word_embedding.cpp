// WordConvEmbedding embeds a word's characters, convolves them, and keeps each filter's greatest response.
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

// A word's length is the count of its positive characters, or 0 if the first isn't one. A word that is shorter than the
// filter still has one window.
void expand_word_conv_embedding(ImportContext& node) {
  node.ignore({"embedding_size", "conv_window_size", "char_embedding_size"});  // The weights have them too.
  const Expr words = node.cast(of_rank(node.input(0), 2, "Sequence"), ElementType::Int64);
  const Expr table = of_rank(node.input(3), 2, "C");
  const Expr weights = shaped(node.input(1), {nullptr, nullptr, nullptr, node.size_of(table, 1)}, "W");
  const Expr width = node.size_of(weights, 2);
  const Expr present = node.cast(apply("Greater", words, 0), ElementType::Int64);
  const Expr is_word = node.slice(present, 1, 0, 1);
  const Expr length = apply("Max", reduce("ReduceSum", present, {1}), width) * is_word;
  const Expr characters = words * node.cast(apply("Less", positions_along(words, 1), length), ElementType::Int64);
  const Expr embedded = node.unsqueeze(look_up(table, characters, "the character"), {1});
  const Expr responses = apply("Tanh", node.squeeze(node.onnx("Conv", {embedded, weights, node.input(2)}), {3}));
  const Expr fits = apply("LessOrEqual", positions_along(responses, 2) + width, with_trailing_axes(length, 1));
  const Expr greatest = reduce("ReduceMax", where(fits, responses, number_like(responses, -1)), {2});
  node.set_output(0, node.squeeze(greatest, {2}) * node.cast(is_word, responses->element()));
}

constexpr Importer kImporters[] = {{"WordConvEmbedding", 1, expand_word_conv_embedding, kMicrosoftDomain}};

}  // namespace

std::span<const Importer> word_embedding_importers() { return kImporters; }

}  // namespace tenrec
