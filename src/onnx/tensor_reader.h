#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tenrec {

// The location of an external file, with forward slashes and without empty or "." parts. Throws `invalid-model` if it
// leaves the model's folder.
std::string normalize_location(std::string_view given);

// Widening a narrow float loses the payload of a NaN. A tensor that has one is deferred to a copy of `encoded` instead.
Tensor keeping_nans(const Tensor& decoded, std::string_view encoded);

// Reads the tensors of one model. Large and external ones come back deferred.
class TensorReader {
 public:
  // `external_files` gains an entry for each new location.
  TensorReader(std::shared_ptr<const ByteSource> file, std::vector<std::shared_ptr<ByteSource>>& external_files)
      : file_(std::move(file)), external_files_(external_files) {}

  Tensor read(std::string_view message);
  // The result is dense.
  Tensor read_sparse(std::string_view message);

 private:
  struct Fields;

  Tensor read_elements(Fields& fields);
  Tensor read_external(const Fields& fields, const Tensor& outline);

  std::shared_ptr<const ByteSource> file_;
  std::vector<std::shared_ptr<ByteSource>>& external_files_;
};

}  // namespace tenrec
