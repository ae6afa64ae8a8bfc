// The searches of a decoding loop whose results have a length that depends on the data.
#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

using enum ElementType;

// Where in `source` the end of `tokens` leads: just past the longest of its n-grams that is found, or -1 if that is
// found twice.
int64_t match_suffix(const Ints& source, const Ints& tokens, int64_t shortest, int64_t longest) {
  int64_t result = -1;
  for (int64_t length = shortest; length <= std::min<int64_t>(longest, std::ssize(tokens)); ++length) {
    int64_t found = 0;
    for (int64_t end = length; end <= std::ssize(source); ++end) {
      if (std::equal(tokens.end() - length, tokens.end(), source.begin() + (end - length)))
        result = ++found == 1 ? end : -1;
    }
    if (found < 2) break;
  }
  return result;
}

// BifurcationDetector(source, tokens, place in the source, predictions?) appends the predictions to the tokens, up to
// and with the first that departs from the source. It also gives the new place.
void evaluate_bifurcation(DynamicContext& context) {
  const int64_t shortest = context.attributes.integer("min_ngram_size", 1);
  const int64_t longest = context.attributes.integer("max_ngram_size", 3);
  require(shortest > 0 && shortest <= longest, "the n-grams can't have from {} to {} tokens", shortest, longest);
  const Ints source = context.input(0).to_ints();
  Ints tokens = context.input(1).to_ints();
  int64_t place = integer_of(context.input(2), "prev_suffix_match_idx");
  if (context.has(3)) {
    const Ints predictions = context.input(3).to_ints();
    require(place >= 0 && !predictions.empty() && place == std::ssize(source) + 1 - std::ssize(predictions),
            "there are {} predictions from place {}, but the source has {} tokens", predictions.size(), place,
            source.size());
    for (const int64_t prediction : predictions) {
      tokens.push_back(prediction);
      if (place == std::ssize(source) || source[place] != prediction) break;
      ++place;
    }
  }
  context.outputs[0] = Tensor::of_ints(tokens);
  *context.allocate(1, Int64, context.input(2).shape()).as<int64_t>() = match_suffix(source, tokens, shortest, longest);
}

void infer_bifurcation(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_type(1, Int64);
  context.set_dims(0, context.unknown_dims(1));
  context.set_dims(1, context.dims(2));
}

// DynamicTimeWarping(costs [1?, rows, columns]) gives the rows and the columns of the cheapest path from the first
// corner to the last. As in Whisper, any tie for the cheapest step goes to the one along the row.
void evaluate_time_warping(DynamicContext& context) {
  enum Move : uint8_t { kDown = 1, kAcross = 2 };
  const Tensor& costs = context.input(0);
  require(is_stored_as_float32(costs.type()) && (costs.rank() == 2 || (costs.rank() == 3 && costs.dim(0) == 1)),
          "it takes one matrix of floats, not {}", type_of(costs));
  size_t rows = costs.dim(costs.rank() - 2);
  const size_t width = costs.dim(costs.rank() - 1);
  const Buffer moves(costs.count());
  const Buffer row_of_totals(checked_size(costs.count() == 0 ? 0 : width, sizeof(float)));
  auto* const totals = row_of_totals.as<float>();
  for (size_t at = 0; at < costs.count();) {
    float diagonal = at == 0 ? 0 : INFINITY;
    float left = INFINITY;
    for (size_t column = 0; column < width; ++column, ++at) {
      const float above = at < width ? INFINITY : totals[column];
      const uint8_t move = diagonal < above && diagonal < left ? kDown | kAcross
                           : above < diagonal && above < left  ? kDown
                                                               : kAcross;
      left = totals[column] = (move == kAcross ? left : move == kDown ? above : diagonal) + costs.as<float>()[at];
      moves.as<uint8_t>()[at] = move;
      diagonal = above;
    }
  }

  Ints backwards;
  for (size_t columns = width; rows > 0 && columns > 0;) {
    const size_t at = (rows - 1) * width + columns - 1;
    backwards.push_back(static_cast<int64_t>(at));
    if ((moves.as<uint8_t>()[at] & kDown) != 0) --rows;
    if ((moves.as<uint8_t>()[at] & kAcross) != 0) --columns;
  }
  const size_t length = backwards.size();
  auto* const path = context.allocate(0, Int32, {2, std::ssize(backwards)}).as<uint32_t>();
  for (size_t step = 0; step < length; ++step) {
    const auto at = static_cast<size_t>(backwards[length - 1 - step]);
    path[step] = at / width;
    path[length + step] = at % width;
  }
}

void infer_time_warping(ShapeContext& context) {
  context.set_type(0, Int32);
  context.set_dims(0, {2, context.unknown()});
}

constexpr OpDef kOps[] = {
    {.name = "BifurcationDetector", .infer = infer_bifurcation, .evaluate = evaluate_bifurcation},
    {.name = "DynamicTimeWarping", .infer = infer_time_warping, .evaluate = evaluate_time_warping},
};

}  // namespace

std::span<const OpDef> decoding_ops() { return kOps; }

}  // namespace tenrec
