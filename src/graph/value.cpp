#include "graph/value.h"

#include "base/limits.h"
#include "graph/unknown_rank.h"

namespace tenrec {

const Dims& Value::dims() const {
  if (!type.dims) throw UnknownRank(*this);
  return *type.dims;
}

const Tensor& Value::data() {
  if (!is_constant()) fail(ErrorCode::Unsupported, "an input that is computed must be constant");
  if (initializer.is_deferred()) initializer = initializer.loaded();
  return initializer;
}

std::optional<double> Value::scalar() {
  if (!is_constant() || initializer.count() != 1 || element() == ElementType::String) return std::nullopt;
  if (is_stored_as_float32(element())) return *data().as<float>();
  if (element() == ElementType::Float64) return *data().as<double>();
  if (element() == ElementType::Uint64) return static_cast<double>(*data().as<uint64_t>());
  return static_cast<double>(data().to_ints()[0]);
}

bool has_few_elements(const Value& value) {
  if (!value.has_rank()) return false;
  const Dim count = product(value.dims());
  return count.is_number() && count.number() <= int64_t{2 * kMaxRank};
}

void relink(Use& use, Value* value) {
  if (use.value != nullptr) use.value->uses_.unlink(use);
  use.value = value;
  if (value != nullptr) value->uses_.insert(use);
}

}  // namespace tenrec
