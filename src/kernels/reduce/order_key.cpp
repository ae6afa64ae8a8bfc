#include "kernels/reduce/order_key.h"

namespace tenrec::kernels {
namespace {

template <class T>
T element(const std::byte* elements, size_t index) {
  return reinterpret_cast<const T*>(elements)[index];
}

}  // namespace

uint64_t order_key(ElementType type, const std::byte* elements, size_t index) {
  switch (type) {
    case ElementType::Float32: return float_order_key<uint32_t>(element<float>(elements, index));
    case ElementType::Float64: return float_order_key<uint64_t>(element<double>(elements, index));
    case ElementType::Int8: return element<uint8_t>(elements, index) ^ 0x80U;
    case ElementType::Int16: return element<uint16_t>(elements, index) ^ 0x8000U;
    case ElementType::Int32: return element<uint32_t>(elements, index) ^ 0x80000000U;
    case ElementType::Int64: return element<uint64_t>(elements, index) ^ (uint64_t{1} << 63);
    case ElementType::Uint16: return element<uint16_t>(elements, index);
    case ElementType::Uint32: return element<uint32_t>(elements, index);
    case ElementType::Uint64: return element<uint64_t>(elements, index);
    default: return element<uint8_t>(elements, index);
  }
}

}  // namespace tenrec::kernels
