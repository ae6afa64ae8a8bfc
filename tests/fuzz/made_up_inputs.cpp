#include "made_up_inputs.h"

#include <cstdlib>
#include <cstring>

#include "base/checked.h"
#include "base/error.h"
#include "dice.h"
#include "tensor/encoding.h"

namespace tenrec::fuzz {
namespace {

class InputMaker {
 public:
  explicit InputMaker(uint64_t seed) : seed_(seed), dice_(seed) {}

  HostValue make(const ValueType& type) {
    if (type.optional && dice_.one_in(2)) return {};
    std::vector<HostValue> items;
    switch (type.container) {
      case Container::Tensor: return tensor(type.element, shape_of(type));
      case Container::Map:
        items.push_back(tensor(dice_.one_in(2) ? ElementType::Int64 : ElementType::String, {2}));
        items.push_back(tensor(type.element, {2}));
        break;
      case Container::Sequence:
        for (size_t left = (seed_ + 2) % 4; left > 0; --left) items.push_back(tensor(type.element, shape_of(type)));
    }
    return {type.container, std::move(items)};
  }

 private:
  bool is_wild() { return seed_ >= kFirstWildSeed && dice_.one_in(3); }

  int64_t size_of(Dim dim) {
    constexpr int64_t kWildSizes[] = {0, 1, 1, 2, 5, 17};
    if (dim.is_number()) return dim.number();
    const std::string name = text("{}", dim);
    const int hinted = std::atoi(name.substr(0, 3).c_str());
    if (seed_ == 0 && hinted > 0) return hinted;
    uint64_t hash = seed_;
    for (const char letter : name) hash = hash * 31 + static_cast<uint8_t>(letter);
    return seed_ < kFirstWildSeed ? static_cast<int64_t>(1 + 2 * seed_) : Dice(hash).among(kWildSizes);
  }

  Ints shape_of(const ValueType& type) {
    if (!type.dims) return Ints(dice_.below(5), 2);
    Ints shape;
    for (const Dim dim : *type.dims) shape.push_back(size_of(dim));
    return shape;
  }

  HostValue strings(const Ints& shape) {
    constexpr const char* kWords[] = {"",        "a", "monday", "Two Words", "1", "-2.5e3", "\xC3\x9F\xE2\x82\xAC",
                                      "\xFF\xC3"};
    constexpr size_t kMostStrings = 10'000;
    if (checked_size(shape) > kMostStrings) fail(ErrorCode::Limit, "there are too many strings to make up");
    std::vector<std::string> words(checked_size(shape));
    for (std::string& word : words) word = dice_.among(kWords);
    return {std::move(words), shape};
  }

  HostValue tensor(ElementType type, const Ints& shape) {
    if (type == ElementType::String) return strings(shape);
    const Tensor stored = Tensor::uninitialized(type == ElementType::Undefined ? ElementType::Float32 : type, shape);
    const size_t width = element_size(stored.type());
    for (size_t index = 0; index < stored.count(); ++index) {
      if (is_float(stored.type())) {
        const float number = is_wild() ? dice_.real() : static_cast<float>(dice_.below(13)) / 4 - 1;
        width == sizeof(float) ? stored.as<float>()[index] = number : stored.as<double>()[index] = number;
      } else {
        const int64_t number = is_wild() ? dice_.integer() : static_cast<int64_t>(dice_.below(2 + seed_ % 2));
        std::memcpy(stored.data() + index * width, &number, width);
      }
    }
    HostValue value(stored.type(), shape);
    encode_elements(stored.type(), stored.data(), value.address(), stored.count());
    return value;
  }

  uint64_t seed_;
  Dice dice_;
};

}  // namespace

void bind_made_up_inputs(Model& model, uint64_t seed) {
  InputMaker maker(seed);
  const std::vector<Port>& inputs = model.signature().inputs;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].is_state || (!inputs[index].fallback.is_none() && seed < kFirstWildSeed)) {
      model.unbind_input(index);
    } else {
      model.bind_input(index, maker.make(inputs[index].type));
    }
  }
}

}  // namespace tenrec::fuzz
