#pragma once

#include <vector>

#include "formats/tflite/tensor_info.h"

namespace tenrec::tflite {

// Where the stored elements of a sparse tensor go. They are the leaves of a tree with a level for each axis, and one
// more for each axis that is cut into blocks. A level has all its positions, or lists some as a CSR matrix does.
class SparseLayout {
 public:
  // Throws `invalid-model` unless every element lands inside the tensor.
  SparseLayout(const FlatTable& sparsity, const TensorInfo& info);

  int64_t stored_count() const { return stored_count_; }
  Tensor spread(const Tensor& stored) const;

 private:
  struct Level {
    int64_t size = 0;
    int64_t stride = 0;  // In the dense tensor.
    // Empty for a dense level. Otherwise where each parent's children start in `indices`, and the last one's end.
    std::vector<uint32_t> segments;
    std::vector<uint32_t> indices;
  };

  void spread(size_t depth, size_t parent, size_t offset, const Tensor& stored, const Tensor& dense) const;

  Ints shape_;
  std::vector<Level> levels_;
  int64_t stored_count_ = 1;
};

}  // namespace tenrec::tflite
