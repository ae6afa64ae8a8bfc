#include "graph/op_parameters.h"

#include <cassert>
#include <utility>

namespace tenrec {

OpParameters::OpParameters(const ParameterType* type, const void* model)
    : type_(type), data_(type == nullptr ? nullptr : type->make(model)) {}

OpParameters::OpParameters(const OpParameters& other) : OpParameters(other.type_, other.data_) {}

OpParameters& OpParameters::operator=(OpParameters other) {
  std::swap(type_, other.type_);
  std::swap(data_, other.data_);
  return *this;
}

OpParameters::~OpParameters() {
  if (type_ != nullptr) type_->destroy(data_);
}

void OpParameters::visit(FieldVisitor& visitor) const {
  if (type_ != nullptr) type_->visit(visitor, data_);
}

void* OpParameters::data_of([[maybe_unused]] const ParameterType& type) const {
  assert(&type == type_);
  return data_;
}

}  // namespace tenrec
