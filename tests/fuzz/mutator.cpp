#include "mutator.h"

#include "mutations.h"

namespace tenrec::fuzz {

std::optional<std::string> mutated(std::string_view file, Dice& dice) {
  constexpr int kMostAttempts = 10;
  std::optional<Field> model = parse_model(file);
  if (!model) return std::nullopt;
  learn_attributes(*model);
  const std::string before = serialize(*model);
  std::string after = before;
  for (int attempt = 0; attempt < kMostAttempts && (after == before || dice.one_in(4)); ++attempt) {
    const std::span<const Mutation> mutations = dice.one_in(2) ? value_mutations() : node_mutations();
    dice.among(mutations)(*model, dice);
    after = serialize(*model);
  }
  return after;
}

std::optional<std::string> crossed(std::string_view file, std::string_view other, Dice& dice) {
  std::optional<Field> model = parse_model(file);
  std::optional<Field> donor = parse_model(other);
  if (!model || !donor) return std::nullopt;
  graft(*model, std::move(*donor), dice);
  return serialize(*model);
}

}  // namespace tenrec::fuzz
