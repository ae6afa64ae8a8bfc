#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tensor/element_type.h"

namespace tenrec {

// Visits every field of a struct, in order and in depth.
class FieldVisitor {
 public:
  // Starts a struct, whose fields have `names`, as in "axis, epsilon". With null it starts a list. An optional is a
  // list of one or none.
  virtual void open(const char* names) = 0;
  virtual void close() = 0;
  // Also for a bool and an enum.
  virtual void integer(int64_t value) = 0;
  virtual void real(float value) = 0;
  virtual void element_type(ElementType value) { integer(static_cast<int64_t>(value)); }

 protected:
  ~FieldVisitor() = default;
};

template <class T>
concept HasFields = requires(FieldVisitor& visitor, const T& value) { visit_fields(visitor, value); };

template <class T>
void visit_field(FieldVisitor& visitor, const T& value) {
  if constexpr (HasFields<T>) {
    visit_fields(visitor, value);
  } else if constexpr (std::same_as<T, ElementType>) {
    visitor.element_type(value);
  } else if constexpr (std::same_as<T, float>) {
    visitor.real(value);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    visitor.integer(static_cast<int64_t>(value));
  } else {
    visitor.open(nullptr);
    if constexpr (requires { value.has_value(); }) {
      if (value) visit_field(visitor, *value);
    } else {
      for (const auto& item : value) visit_field(visitor, item);
    }
    visitor.close();
  }
}

template <class... Fields>
[[gnu::always_inline]] inline void visit_struct(FieldVisitor& visitor, const char* names, const Fields&... fields) {
  visitor.open(names);
  (visit_field(visitor, fields), ...);
  visitor.close();
}

// Names the fields of a struct, in their order. It takes the struct apart, so it doesn't compile if one is left out.
#define TENREC_FIELDS(Struct, ...)                                       \
  inline void visit_fields(FieldVisitor& visitor, const Struct& whole) { \
    const auto& [__VA_ARGS__] = whole;                                   \
    visit_struct(visitor, #__VA_ARGS__, __VA_ARGS__);                    \
  }

}  // namespace tenrec
