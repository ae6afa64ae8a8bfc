#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/integer/blocks.h"
#include "kernels/integer/integer_product.h"

// Matrix products and pointwise convolutions by the relaxed dot product, four bytes to a lane.
namespace tenrec::kernels {

enum class FullBytes : uint8_t { Unusable, Unsigned, Signed };

// What the host makes of bytes of eight bits, where the instruction promises seven. `Unusable` in an engine that lacks
// it.
FullBytes probe_full_bytes();

constexpr size_t kQuad = 4;
constexpr size_t kTileQuadBytes = kIntegerTileRows * kQuad;
// The scratch for four places of the depth of a panel.
constexpr size_t kGatheredQuadBytes = 80;

// Of one row as the instruction reads it: its zero point, and its sum once that is taken off.
struct RowTerms {
  uint32_t zero_point;
  uint32_t total;
};

bool suits_integer_quads(const Convolution& convolution);

class QuadPlan {
 public:
  explicit QuadPlan(const Convolution& convolution);

  size_t scratch_bytes() const;
  // False if so many of these weights would be multiplied twice that the 16-bit tiles are faster. It uses the scratch.
  bool pays(const IntegerOperands& operands) const;
  void operator()(const IntegerOperands& operands) const;

 private:
  RowTerms* terms(const IntegerOperands& operands) const;
  std::byte* thread_scratch(const IntegerOperands& operands, size_t thread) const;
  void interleave(const IntegerOperands& operands, size_t row) const;
  void run_block(const IntegerOperands& operands, size_t first_row, ColumnRange range, size_t thread) const;

  IntegerPacking packing_;
  size_t rows_;
  size_t height_;
  size_t quads_;
  size_t tile_bytes_;
  size_t input_bytes_;
  size_t term_bytes_;
  size_t thread_bytes_;
  bool is_unsigned_;
};

}  // namespace tenrec::kernels
