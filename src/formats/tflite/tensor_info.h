#pragma once

#include <string>
#include <vector>

#include "formats/flat_file.h"
#include "graph/value_type.h"

namespace tenrec::tflite {

// A real number is `scale * (stored - zero_point)`. There is one pair, or one for each position along `axis`.
struct Coding {
  std::vector<float> scales;
  Ints zero_points;
  int64_t axis = 0;
  // Or else each block along the last axis has a scale, in the subgraph's tensor `block_scales`.
  int64_t block_size = 0;
  int64_t block_scales = -1;

  explicit operator bool() const { return !scales.empty() || block_size > 0; }
  bool operator==(const Coding&) const = default;
};

// A tensor as the file declares it.
struct TensorInfo {
  static constexpr int64_t kDynamic = -1;

  explicit TensorInfo(const FlatTable& table);

  // Without dimensions it may be a scalar or of unknown rank: older files don't say which.
  ValueType declared_type() const;

  FlatTable table;
  std::string name;
  // That of the parts, if it is complex. Undefined for a resource or a variant.
  ElementType type = ElementType::Undefined;
  bool is_complex = false;
  bool is_variable = false;
  Ints shape;  // Where a size is dynamic, this has an example of it.
  Ints dims;   // And this has kDynamic.
  Coding coding;
};

}  // namespace tenrec::tflite
