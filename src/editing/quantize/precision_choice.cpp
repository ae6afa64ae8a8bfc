#include "editing/quantize/precision_choice.h"

#include <algorithm>

#include "base/checked.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

using enum Precision;

// Sums of this many products of bytes fit in an int32, with room for a bias.
constexpr size_t kDeepestIntegerSum = 1 << 15;

bool is_only_table(const Layer& layer) {
  return std::ranges::all_of(layer.readers, [](const Reader& reader) { return reader.role == Role::Table; });
}

std::optional<Precision> override_for(const Layer& layer, const QuantizeOptions& options) {
  for (const Value* copy : layer.copies) {
    if (const auto found = options.overrides.find(copy->name()); found != options.overrides.end()) return found->second;
  }
  return std::nullopt;
}

Choice in_nibbles(const Layer& layer, size_t block_size) {
  const auto takes_nibbles = [](const Reader& reader) {
    return reader.role == Role::Matrix || reader.role == Role::Table;
  };
  if (!std::ranges::all_of(layer.readers, takes_nibbles)) return {Int8, "its operator has no 4-bit form"};
  if (bytes_with(layer, Int4, block_size) >= bytes_with(layer, Int8, block_size))
    return {Int8, "its channels are too short for blocks"};
  return {Int4};
}

Choice with_integer_activations(const Layer& layer, Precision wanted, const QuantizeOptions& options) {
  const auto does = [&](const Reader& reader) { return multiplies_integers(layer, reader, wanted, options); };
  if (std::ranges::any_of(layer.readers, does)) return {wanted};
  if (is_only_table(layer)) return {Int8, "it is a table, which meets no activations"};
  if (layer.type != ElementType::Float32) return {Int8, "its activations are float16"};
  if (layer.depth() > kDeepestIntegerSum) return {Int8, "its sums could overflow"};
  if (wanted == Static && std::ranges::any_of(layer.readers, &Reader::is_product))
    return {Int8, "no sample reached it"};
  return {Int8, "its operator keeps float activations"};
}

Choice nearest_choice(const Layer& layer, Precision wanted, const QuantizeOptions& options) {
  if (wanted == Original || wanted == Float16) return {wanted};
  if (!has_channels(layer.readers[0].role)) return {Float16, "it is no operand of a product"};
  if (wanted == Int4) return in_nibbles(layer, options.block_size);
  return wanted == Int8 ? Choice{Int8} : with_integer_activations(layer, wanted, options);
}

// Tables of positions and of token types are small beside that of words, and their errors reach every token. This is
// the size up to which tables are *minor*: those together have no more than a fiftieth of the weights.
size_t largest_minor_table(const std::vector<Layer>& layers) {
  uint64_t total = 0;
  std::vector<size_t> counts;
  for (const Layer& layer : layers) {
    total += layer.count;
    if (layer.readers[0].role == Role::Table) counts.push_back(layer.count);
  }
  std::ranges::sort(counts);
  uint64_t sum = 0;
  size_t largest = 0;
  for (size_t index = 0; index + 1 < counts.size(); ++index) {
    sum += counts[index];
    if (sum <= total / 50 && counts[index] < counts[index + 1]) largest = counts[index];
  }
  return largest;
}

}  // namespace

std::vector<Choice> choose_precisions(const std::vector<Layer>& layers, const QuantizeOptions& options) {
  const size_t largest_minor = options.mode == Float16 ? 0 : largest_minor_table(layers);
  std::vector<Choice> choices;
  for (const Layer& layer : layers) {
    const std::optional<Precision> given = override_for(layer, options);
    const Choice choice = !given && layer.count <= largest_minor && is_only_table(layer)
                              ? Choice{Float16, "it is a small table, whose errors cost more than its bits"}
                              : nearest_choice(layer, given.value_or(options.mode), options);
    const bool saves = bytes_with(layer, choice.precision, options.block_size) < layer.bytes;
    choices.push_back(saves || choice.precision == Original ? choice : Choice{Original, "it would be no smaller"});
  }
  return choices;
}

// A Conv with one range for all of its input, found anew on each run, is slower than in floats and far less exact.
bool multiplies_integers(const Layer& layer, const Reader& reader, Precision precision,
                         const QuantizeOptions& options) {
  if (!reader.is_product() || layer.type != ElementType::Float32 || layer.depth() > kDeepestIntegerSum) return false;
  if (precision == Dynamic) return reader.role == Role::Matrix;
  return precision == Static && options.calibration.contains(reader.input_name());
}

int64_t opset_for(Precision precision) {
  if (precision == Original) return 0;
  if (precision == Float16) return 6;
  return precision == Int4 ? 11 : 13;
}

uint64_t bytes_with(const Layer& layer, Precision precision, size_t block_size) {
  const uint64_t channels = layer.channels();
  const size_t blocks = divide_up(layer.depth(), block_size);
  if (precision == Original) return layer.bytes;
  if (precision == Float16) return encoded_size(ElementType::Float16, layer.count);
  if (precision != Int4) return layer.count + channels * sizeof(float);
  return channels * (blocks * (block_size / 2) + encoded_size(layer.type, blocks) + divide_up(blocks, 2));
}

}  // namespace tenrec
