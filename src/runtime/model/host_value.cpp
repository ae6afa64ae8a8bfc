#include "runtime/model/host_value.h"

#include "base/checked.h"
#include "base/error.h"
#include "tensor/encoding.h"
#include "tensor/strings.h"

namespace tenrec {

HostValue::HostValue(ElementType type, const Ints& shape)
    : type_(type), shape_(shape), stored_(Tensor::uninitialized(type, shape)) {
  if (!is_stored_as_encoded(type)) encoded_.renew(ElementType::Uint8, {static_cast<int64_t>(byte_length())});
  address_ = (is_stored_as_encoded(type) ? stored_ : encoded_).data();
}

HostValue::HostValue(std::vector<std::string> strings, const Ints& shape)
    : type_(ElementType::String), shape_(shape), strings_(std::move(strings)) {
  require(strings_.size() == checked_size(shape), "{} strings don't fill the shape {}", strings_.size(), shape);
}

HostValue::HostValue(Container container, std::vector<HostValue> items)
    : container_(container), items_(std::move(items)) {
  require(container != Container::Map || (items_.size() == 2 && items_[0].shape_ == items_[1].shape_),
          "a map must have a value for each key");
  if (!items_.empty()) type_ = items_.back().type_;
}

size_t HostValue::byte_length() const { return static_cast<size_t>(encoded_size(type_, checked_size(shape_))); }

const Tensor& HostValue::decode() {
  if (container_ == Container::Map) {
    stored_ = Tensor::map(items_[0].decode(), items_[1].decode());
  } else if (container_ == Container::Sequence) {
    std::vector<Tensor> items(items_.size());
    for (size_t index = 0; index < items.size(); ++index) items[index] = items_[index].decode();
    const Tensor sequence = Tensor::sequence(type_, std::move(items));
    stored_ = sequence;
  } else if (type_ == ElementType::String) {
    stored_ = Tensor::of_strings(strings_).reshaped(shape_);
  } else if (type_ != ElementType::Undefined) {
    decode_elements(type_, address_, stored_.data(), stored_.count());
  }
  return stored_;
}

bool HostValue::encode(const Tensor& value) {
  const bool same_form = type_ == value.type() && shape_ == value.shape() && container_ == value.container();
  const std::byte* const old_address = address_;
  stored_ = value;
  address_ = value.data();
  if (!same_form) {
    container_ = value.container();
    type_ = value.type();
    shape_ = value.shape();
  }
  if (container_ != Container::Tensor) {
    items_.clear();
    items_.resize(value.items().size());
    for (size_t index = 0; index < items_.size(); ++index) items_[index].encode(value.items()[index]);
    return false;
  }
  if (type_ == ElementType::String) {
    strings_.clear();
    for (const StringHandle handle : value.span<StringHandle>()) strings_.emplace_back(string_of(handle));
    return false;
  }
  if (!is_stored_as_encoded(type_)) {
    encoded_.renew(ElementType::Uint8, {static_cast<int64_t>(byte_length())});
    address_ = encoded_.data();
    encode_elements(type_, value.data(), address_, value.count());
  }
  return same_form && address_ == old_address;
}

}  // namespace tenrec
