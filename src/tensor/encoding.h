#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"

// Between the bytes of files and of JavaScript's arrays, which are ONNX's raw_data, and the engine's storage.
namespace tenrec {

uint64_t encoded_size(ElementType type, uint64_t count);

// Whether stored elements are already in their encoded form.
inline bool is_stored_as_encoded(ElementType type) { return storage_type(type) == type; }

// `encoded` may be the start of `stored`.
void decode_elements(ElementType type, const std::byte* encoded, std::byte* stored, size_t count);
void encode_elements(ElementType type, const std::byte* stored, std::byte* encoded, size_t count);

}  // namespace tenrec
