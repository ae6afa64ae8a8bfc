#include "flat_mutations.h"

#include <bit>
#include <cstring>

namespace tenrec::fuzz {
namespace {

constexpr size_t kHeader = 8;
constexpr size_t kWord = 4;

uint32_t word_at(std::string_view file, size_t position) {
  uint32_t word = 0;
  std::memcpy(&word, file.data() + position, kWord);
  return word;
}

// Sizes, axes, indices and enumerators are small numbers. Most other words are offsets and weights.
size_t choose_position(std::string_view file, Dice& dice) {
  for (;;) {
    const size_t position = kHeader + dice.below((file.size() - kHeader) / kWord) * kWord;
    const uint32_t word = word_at(file, position);
    if (word + 4 < 20 || word % (1U << 24) == 0 || dice.one_in(4)) return position;
  }
}

uint32_t new_word(std::string_view file, size_t position, Dice& dice) {
  const uint32_t word = word_at(file, position);
  const size_t other = choose_position(file, dice);
  switch (dice.below(8)) {
    case 0: return word + (dice.one_in(2) ? 1 : -1U);
    case 1: return word_at(file, other);
    // As offsets, the two then have one target.
    case 2: return static_cast<uint32_t>(other + word_at(file, other) - position);
    // A vtable's entry of 0 leaves its field out.
    case 3: return word & (dice.one_in(2) ? 0xFFFFU : 0xFFFF0000U);
    case 4: {
      const size_t shift = 8 * dice.below(kWord);
      return (word & ~(0xFFU << shift)) | static_cast<uint32_t>(dice.below(dice.one_in(2) ? 20 : 256) << shift);
    }
    case 5: return dice.one_in(2) ? std::bit_cast<uint32_t>(dice.real()) : 0;
    default: return static_cast<uint32_t>(dice.integer());
  }
}

}  // namespace

bool is_flat(std::string_view file) {
  return file.size() >= kHeader + kWord && (file.substr(4, 4) == "TFL3" || file.substr(4, 4) == "ORTM");
}

std::string flat_mutant(std::string_view file, Dice& dice) {
  std::string mutant(file);
  do {
    const size_t position = choose_position(mutant, dice);
    const uint32_t word = new_word(mutant, position, dice);
    std::memcpy(mutant.data() + position, &word, kWord);
  } while (dice.one_in(2));
  return mutant;
}

}  // namespace tenrec::fuzz
