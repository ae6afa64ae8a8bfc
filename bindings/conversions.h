#pragma once

#include <memory>
#include <string>
#include <vector>

#include <emscripten/val.h>

#include "base/function.h"
#include "onnx/read/reader.h"
#include "runtime/model/model.h"

// Embind's own doesn't check what `malloc` returns, and would write the string over the start of the heap.
template <>
auto emscripten::internal::BindingType<std::string>::toWireType(const String& v, rvp::default_tag) -> WireType;

// Between the engine's types and the JavaScript objects that web/ declares for them.
namespace tenrec::bindings {

using emscripten::val;

// Runs `call`. If it throws, this sets the module's `failure` instead: an exception that left through JavaScript would
// not give the engine's stack back.
void guard(FunctionRef<void()> call);
val guarded(FunctionRef<val()> call);

void for_each(const val& array, FunctionRef<void(const val&)> visit);

int64_t to_integer(const val& number);
std::vector<std::string> to_strings(const val& array);
void to_byte_source(const val& source, ByteSource& target);
std::shared_ptr<ByteSource> to_file(const val& source);
// As web/files/model-files.ts declares them.
val external_locations(const OnnxModel& model, Purpose purpose);
void attach_file(const OnnxModel& model, const val& location, const val& source);
LoadOptions to_load_options(const val& options);
HostValue to_host_value(const val& described);
// From `{ type, dims }`, either of which may be unknown. `named` gives the dimension that a string stands for.
ValueType to_value_type(const val& info, Dim (*named)(std::string_view));

val to_js(const HostValue& value);
// With `bytes`, a copy of the elements, in place of an address.
val copy_to_js(const Tensor& tensor);
Tensor copy_from_js(const val& described);
// A copy that can be saved bit for bit, and so may be deferred.
Tensor constant_from_js(const val& described);
val to_js(const Node& node);
val to_js(const ValueType& type);
val to_js(const Port& port);
val to_js(const Metadata& metadata);
val to_js(const ProfileEntry& entry);

template <class Range, class Convert>
val array_of(const Range& items, Convert convert) {
  val array = val::array();
  unsigned index = 0;
  for (const auto& item : items) array.set(index++, convert(item));
  return array;
}

template <class Item>
val to_js(const std::vector<Item>& items) {
  return array_of(items, [](const Item& item) { return to_js(item); });
}

}  // namespace tenrec::bindings
