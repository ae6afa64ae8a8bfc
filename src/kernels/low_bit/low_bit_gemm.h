#pragma once

#include <cstddef>
#include <cstdint>

#include "base/checked.h"
#include "kernels/gemm/gemm.h"

// Products of floats with weights of 2, 4 or 8 bits. Each column of weights is cut into blocks along the depth, and a
// weight stands for (code - zero point) * scale, with a scale and a zero point for each block.
namespace tenrec::kernels {

// Columns are packed in groups of this many.
constexpr size_t kLowBitGroup = 8;
// The block size of a matrix with one scale for each column. Its columns are padded to a multiple of 32 codes.
constexpr size_t kWholeColumn = size_t{1} << 30;

// Every array is [group, position, column of the group], with zeros for columns past the last.
struct LowBitMatrix {
  size_t blocks() const { return divide_up(depth, block_size); }
  size_t groups() const { return divide_up(columns, kLowBitGroup); }
  // Of one column.
  size_t words() const {
    return block_size == kWholeColumn ? divide_up(depth, 32) * bits : blocks() * (block_size * bits / 32);
  }
  bool is_regular() const { return block_indices == nullptr && levels == nullptr; }
  int usual_zero_point() const { return 1 << (bits - 1); }

  size_t depth = 0;
  size_t columns = 0;
  size_t bits = 4;
  size_t block_size = 32;           // A power of two, from 16 up.
  const uint32_t* codes = nullptr;  // The first code of a word is in its lowest bits.
  const float* scales = nullptr;
  // One of these at most. With neither, all zero points are the usual one.
  const uint8_t* zero_points = nullptr;
  const float* float_zero_points = nullptr;
  // If blocks aren't contiguous, the block that each position of the depth belongs to.
  const int32_t* block_indices = nullptr;
  // As bitsandbytes has it: what each code of 4 bits stands for before scaling. A byte's high code then comes first.
  const float* levels = nullptr;
};

// Packs [columns, length] elements of 32 bits. `to` may be `from` if the columns fill their groups. `spare` has room
// for a group.
void interleave_columns(const std::byte* from, size_t columns, size_t length, std::byte* to, std::byte* spare);

// Packs zero points that are given as codes, with each column's starting on a byte unless it is one `kWholeColumn`.
void interleave_zero_points(const LowBitMatrix& b, const uint8_t* from, uint8_t* to);

// c [rows, columns] = epilogue(a [rows, depth] times b).
struct LowBitGemm {
  size_t rows = 0;
  const float* a = nullptr;
  LowBitMatrix b;
  // Lets each block of `a` be rounded to int8, with a scale that takes its largest magnitude to 127.
  bool allows_int8 = false;
  float* c = nullptr;
  size_t c_stride = 0;
  Epilogue epilogue;
};

// In bytes. It depends on no pointer, and is enough for fewer rows too.
size_t scratch_size(const LowBitGemm& product);

void low_bit_gemm(const LowBitGemm& product, std::byte* scratch);

}  // namespace tenrec::kernels
