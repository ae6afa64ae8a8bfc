#pragma once

#include <memory>
#include <string_view>

#include "onnx/external_file.h"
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
  // Whether anything in the model reads a tensor.
  enum class Need : uint8_t { Used, Unused };

  // `external_files` gains an entry for each new location.
  TensorReader(std::shared_ptr<const ByteSource> file, ExternalFiles& external_files)
      : file_(std::move(file)), external_files_(external_files) {}

  Tensor read(std::string_view message, Need need = Need::Used);
  // For a tensor that is in no model, so that errors needn't name it.
  Tensor read_alone(std::string_view message);
  // The result is dense.
  Tensor read_sparse(std::string_view message);

 private:
  struct Fields;

  Fields read_fields(std::string_view message) const;
  Tensor read_elements(Fields& fields, Need need);
  Tensor read_external(const Fields& fields, const Tensor& outline, Need need);
  void append_from_file(uint64_t offset, uint64_t length, std::string& bytes) const;

  std::shared_ptr<const ByteSource> file_;
  ExternalFiles& external_files_;
};

// A sparse tensor's `values` are in the heap. An index is a position among all the elements, or has a coordinate for
// each axis.
Tensor densified(const Tensor& values, const Tensor& index_tensor, const Ints& shape);

}  // namespace tenrec
