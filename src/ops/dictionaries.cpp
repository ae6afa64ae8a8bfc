// Operators that look keys up, and those that make maps or take them apart.
#include <algorithm>

#include "base/key_table.h"
#include "kernels/reduce/order_key.h"
#include "ops/registry.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

using enum ElementType;

// Equal for equal elements, and for all NaNs.
int64_t key_at(ElementType type, const std::byte* elements, size_t index) {
  if (type == String) return reinterpret_cast<const StringHandle*>(elements)[index];
  return static_cast<int64_t>(kernels::order_key(storage_type(type), elements, index));
}

struct Dictionary : Packed {
  explicit Dictionary(size_t capacity) : table(capacity) {}

  KeyTable table;
  Ints ngram_ending_at;  // For each state of the trie, or kAbsent.
};

// Lookup(x, keys): the last position of each element among the constant keys. One that isn't there gets the number of
// keys, or is an error if `required` is set.
void infer_lookup(ShapeContext& context) {
  context.set_type(0, Int64);
  require(context.type(0) == Undefined || context.type(0) == context.type(1), "the input is {}, but the keys are {}",
          context.type(0), context.type(1));
  infer_like_input(context);
}

void pack_lookup(PackContext& context) {
  const Tensor keys = context.consume(1).loaded();
  auto dictionary = std::make_unique<Dictionary>(keys.count());
  for (size_t index = 0; index < keys.count(); ++index)
    dictionary->table.at(key_at(keys.type(), keys.data(), index)) = index;
  context.result = std::move(dictionary);
}

Step prepare_lookup(StepContext& context) {
  return
      [table = &context.packed<Dictionary>()->table, type = context.input(0).type(), count = context.output().count(),
       absent = context.input(1).count(), required = context.attributes.flag("required")](const Operands& io) {
        for (size_t index = 0; index < count; ++index) {
          const int64_t found = table->find(key_at(type, io.in(0), index));
          if (found == KeyTable::kAbsent && required) {
            fail(ErrorCode::InvalidInput, "element {} is none of the {} known keys", index, absent);
          }
          io.out<int64_t>()[index] = found == KeyTable::kAbsent ? absent : found;
        }
      };
}

// TfIdfVectorizer(x, pool), with ONNX's attributes and the output's `width`.
void infer_ngrams(ShapeContext& context) {
  context.set_type(0, Float32);
  context.require_same_type(0, 1);
  Dims dims = context.dims(0);
  require(dims.size() == 1 || dims.size() == 2, "the input has shape {}, but must have one or two axes", dims);
  dims.back() = context.attributes.integer("width");
  context.set_dims(0, dims);
}

// The n-grams form a trie, whose table takes a token, within a state, to the next state. State 0 is the root.
void pack_ngrams(PackContext& context) {
  const Tensor pool = context.consume(1).loaded();
  const Ints& starts = context.attributes.ints("ngram_counts");
  auto trie = std::make_unique<Dictionary>(pool.count());
  trie->ngram_ending_at.resize(pool.count() + 1, KeyTable::kAbsent);
  const auto total = static_cast<int64_t>(pool.count());
  int64_t ngrams = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    int64_t position = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : total;
    require(position >= 0 && position <= end && end <= total && (end - position) % length == 0,
            "ngram_counts {} doesn't divide a pool of {} into whole n-grams", starts, total);
    while (position < end) {
      int64_t state = 0;
      for (const int64_t last = position + length; position < last; ++position) {
        int64_t& next = trie->table.at(key_at(pool.type(), pool.data(), position), state);
        if (next == KeyTable::kAbsent) next = position + 1;
        state = next;
      }
      trie->ngram_ending_at[state] = ngrams++;
    }
  }
  const size_t indexes = context.attributes.ints("ngram_indexes").size();
  require(ngrams <= static_cast<int64_t>(indexes), "the pool has {} n-grams, but ngram_indexes has {}", ngrams,
          indexes);
  context.result = std::move(trie);
}

struct NgramCounter {
  void count_row(const std::byte* tokens, float* y) const {
    for (size_t stride = 1; stride <= widest_stride; ++stride) {
      // A single token is the same at every stride, and counts once.
      const int64_t least = stride == 1 ? shortest : std::max<int64_t>(shortest, 2);
      for (size_t start = 0; start < length; ++start) {
        int64_t state = 0;
        for (size_t at = start, size = 1; at < length && size <= longest; at += stride, ++size) {
          state = trie->table.find(key_at(type, tokens, at), state);
          if (state == KeyTable::kAbsent) break;
          const int64_t ngram = trie->ngram_ending_at[state];
          if (ngram == KeyTable::kAbsent || static_cast<int64_t>(size) < least) continue;
          float& total = y[columns[ngram]];
          total = (counts_repeats ? total : 0) + (weights.empty() ? 1 : weights[ngram]);
        }
      }
    }
  }

  const Dictionary* trie;
  ElementType type;
  size_t length;
  int64_t shortest;
  size_t longest;
  size_t widest_stride;
  bool counts_repeats;
  const int64_t* columns;
  std::span<const float> weights;
};

Step prepare_ngrams(StepContext& context) {
  const Attributes& attributes = context.attributes;
  const Tensor& x = context.input(0);
  const int64_t length = x.shape().back();
  const NgramCounter counter{
      .trie = context.packed<Dictionary>(),
      .type = x.type(),
      .length = static_cast<size_t>(length),
      .shortest = attributes.integer("min_gram_length"),
      .longest = static_cast<size_t>(std::min(attributes.integer("max_gram_length"), length)),
      .widest_stride = static_cast<size_t>(std::min(attributes.integer("max_skip_count"), length) + 1),
      .counts_repeats = attributes.string("mode") != "IDF",
      .columns = attributes.ints("ngram_indexes").data(),
      .weights = attributes.floats("weights")};
  const size_t width = context.output().dim(x.rank() - 1);
  return [counter, width, rows = context.output().count() / width](const Operands& io) {
    std::fill_n(io.out<float>(), rows * width, 0);
    for (size_t row = 0; row < rows; ++row) {
      counter.count_row(io.in(0) + row * counter.length * element_size(counter.type), io.out<float>() + row * width);
    }
  };
}

// ZipMap(values, keys): a map for each row of a matrix.
void infer_zip_map(ShapeContext& context) {
  context.output(0).container = Container::Sequence;
  unify(context.dims(0)[1], context.dims(1)[0], "the numbers of columns and of labels");
}

void evaluate_zip_map(DynamicContext& context) {
  const Tensor& values = context.input(0);
  const Tensor& keys = context.input(1);
  unify(values.shape()[1], keys.shape()[0], "the numbers of columns and of labels");
  std::vector<Tensor> maps(values.dim(0));
  for (size_t row = 0; row < maps.size(); ++row) {
    maps[row] = Tensor::map(keys, values.view(Float32, keys.shape(), row * keys.count() * sizeof(float)));
  }
  context.outputs[0] = Tensor::sequence(Float32, std::move(maps));
}

// MapEntries(map): its keys, which must be of the type `key`, and its values.
void infer_map_entries(ShapeContext& context) {
  require(context.value_type(0).container == Container::Map, "the input is {}, but must be a map",
          context.value_type(0));
  context.set_type(0, context.attributes.element_type("key"));
  const Dims dims = context.unknown_dims(1);
  for (const size_t output : {0, 1}) context.set_dims(output, dims);
}

void evaluate_map_entries(DynamicContext& context) {
  require(context.inputs[0]->container() == Container::Map, "the input must be a map");
  for (const size_t output : {0, 1}) {
    const Tensor& part = context.inputs[0]->items()[output];
    const ElementType type = context.node.output(output)->element();
    // An empty map has nothing to tell its types by.
    require(part.type() == type || part.count() == 0, "the map holds {} where {} is expected", part.type(), type);
    context.outputs[output] = part.view(type, {static_cast<int64_t>(part.count())});
  }
}

constexpr OpDef kOps[] = {
    {.name = "Lookup", .infer = infer_lookup, .pack = pack_lookup, .prepare = prepare_lookup},
    {.name = "TfIdfVectorizer", .infer = infer_ngrams, .pack = pack_ngrams, .prepare = prepare_ngrams},
    {.name = "ZipMap", .infer = infer_zip_map, .evaluate = evaluate_zip_map},
    {.name = "MapEntries", .infer = infer_map_entries, .evaluate = evaluate_map_entries},
};

}  // namespace

std::span<const OpDef> dictionary_ops() { return kOps; }

}  // namespace tenrec
