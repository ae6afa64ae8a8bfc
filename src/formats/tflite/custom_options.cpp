#include "formats/tflite/custom_options.h"

#include <optional>

#include "formats/library.h"
#include "onnx/model_limits.h"

namespace tenrec::tflite {
namespace {

using flexbuffers::Reference;
using Kind = Attribute::Kind;

// A list with any float in it is one of floats. Nothing for other mixtures.
std::optional<Attribute> read_list(FlatFile& file, std::string_view name, size_t count,
                                   FunctionRef<Reference(size_t)> item) {
  Attribute list(name, Kind::Ints);
  bool has_floats = false;
  for (size_t index = 0; index < count; ++index) {
    const Reference value = item(index);
    file.spend(sizeof(int64_t));
    if (value.IsString()) {
      file.spend(value.AsString().size());
      list.strings.push_back(value.AsString().str());
    } else if (value.IsNumeric() || value.IsBool()) {
      has_floats = has_floats || value.IsFloat();
      list.ints.push_back(value.IsFloat() ? 0 : value.AsInt64());
      list.floats.push_back(value.AsFloat());
    }
  }
  if (list.strings.size() != count && list.ints.size() != count) return std::nullopt;
  list.kind = !list.strings.empty() ? Kind::Strings : has_floats ? Kind::Floats : Kind::Ints;
  has_floats ? list.ints.clear() : list.floats.clear();
  return list;
}

template <class Vector>
std::optional<Attribute> read_vector(FlatFile& file, std::string_view name, const Vector& vector) {
  return read_list(file, name, vector.size(), [&](size_t index) { return vector[index]; });
}

std::optional<Attribute> read_option(FlatFile& file, std::string_view name, const Reference& value) {
  if (value.IsTypedVector()) return read_vector(file, name, value.AsTypedVector());
  if (value.IsFixedTypedVector()) return read_vector(file, name, value.AsFixedTypedVector());
  if (value.IsUntypedVector()) return read_vector(file, name, value.AsVector());
  std::optional<Attribute> single = read_list(file, name, 1, [&](size_t) { return value; });
  if (single)
    single->kind = single->kind == Kind::Strings  ? Kind::String
                   : single->kind == Kind::Floats ? Kind::Float
                                                  : Kind::Int;
  return single;
}

}  // namespace

Attributes read_custom_options(FlatFile& file, const Tensor& bytes) {
  if (bytes.count() == 0) return {};
  std::vector<uint8_t> seen;
  const uint8_t* const start = bytes.as<uint8_t>();
  if (!flexbuffers::VerifyBuffer(start, bytes.count(), &seen) || !flexbuffers::GetRoot(start, bytes.count()).IsMap())
    return {{"options", bytes}};
  const flexbuffers::Map map = flexbuffers::GetRoot(start, bytes.count()).AsMap();
  check_count(map.size(), kMostAttributes, "options on an operator");
  Attributes options;
  for (size_t index = 0; index < map.size(); ++index) {
    const std::string_view name = map.Keys()[index].AsKey();
    file.spend(name.size() + map.size());
    const std::optional<Attribute> option = read_option(file, name, map.Values()[index]);
    if (option && !name.empty()) options.set(*option);
  }
  return options;
}

double number_in(const Attributes& options, std::string_view name) {
  const Attribute* option = options.find(name);
  return option != nullptr && option->kind == Kind::Int ? static_cast<double>(option->ints[0]) : options.real(name);
}

double number_in(const Attributes& options, std::string_view name, double fallback) {
  return options.has(name) ? number_in(options, name) : fallback;
}

int64_t count_in(const Attributes& options, std::string_view name, int64_t least) {
  const double number = number_in(options, name);
  require(number >= static_cast<double>(least) && number <= INT32_MAX, "option \"{}\" is {}", name, number);
  return static_cast<int64_t>(number);
}

}  // namespace tenrec::tflite
