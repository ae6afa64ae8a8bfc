#pragma once

#include "graph/fields.h"

namespace tenrec {

// What can be done to a struct of parameters without knowing it. Its address tells the structs apart.
struct ParameterType {
  // A copy, or for null one with the defaults.
  void* (*make)(const void* model);
  void (*destroy)(void* parameters);
  void (*visit)(FieldVisitor& visitor, const void* parameters);
};

template <HasFields T>
inline constexpr ParameterType kParameterType{
    .make = [](const void* model) -> void* {
      return model == nullptr ? new T() : new T(*static_cast<const T*>(model));
    },
    .destroy = [](void* parameters) { delete static_cast<T*>(parameters); },
    .visit = [](FieldVisitor& visitor,
                const void* parameters) { visit_fields(visitor, *static_cast<const T*>(parameters)); },
};

// A core node's own struct of parameters, such as a Conv, or none.
class OpParameters {
 public:
  OpParameters() = default;
  // A copy of `model`, or for null the defaults.
  OpParameters(const ParameterType* type, const void* model);
  OpParameters(const OpParameters& other);
  OpParameters& operator=(OpParameters other);
  ~OpParameters();

  // Null if they are of another type.
  template <HasFields T>
  const T* find() const {
    return static_cast<const T*>(data_if(kParameterType<T>));
  }
  template <HasFields T>
  const T& as() const {
    return *static_cast<const T*>(data_of(kParameterType<T>));
  }
  template <HasFields T>
  T& as() {
    return *static_cast<T*>(data_of(kParameterType<T>));
  }

  void visit(FieldVisitor& visitor) const;

 private:
  friend struct OpParametersView;

  void* data_if(const ParameterType& type) const { return &type == type_ ? data_ : nullptr; }
  void* data_of(const ParameterType& type) const;

  const ParameterType* type_ = nullptr;
  void* data_ = nullptr;
};

// Any struct of parameters, borrowed for the length of a call. A caller then has nothing to allocate or to destroy.
struct OpParametersView {
  template <HasFields T>
  OpParametersView(const T& parameters) : type(&kParameterType<T>), data(&parameters) {}
  OpParametersView(const OpParameters& parameters) : type(parameters.type_), data(parameters.data_) {}

  const ParameterType* type;
  const void* data;
};

}  // namespace tenrec
