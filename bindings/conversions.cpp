#include "bindings/conversions.h"

#include <new>
#include <stdexcept>

#include <emscripten/bind.h>

#include "onnx/read/tensor_reader.h"

template <>
auto emscripten::internal::BindingType<std::string>::toWireType(const String& v, rvp::default_tag) -> WireType {
  const auto wire = static_cast<WireType>(operator new(sizeof(size_t) + v.size()));
  wire->length = v.copy(wire->data, v.size());
  return wire;
}

namespace tenrec::bindings {
namespace {

// What Embind's JavaScript gets in place of `malloc`, whose result it doesn't check either.
uintptr_t allocate(size_t bytes) { return reinterpret_cast<uintptr_t>(operator new(bytes)); }

// It takes nothing from the heap.
void report(ErrorCode code, const val& message, const val& node = {}, const val& input = {}) {
  val::module_property("fail")(val(code_name(code)), message, node, input);
}

// A JavaScript exception that passed through the engine would count as a crash.
val copy_bytes(const val& from, const val& to = {}) { return val::module_property("copyBytes")(from, to); }

ElementType to_element_type(const std::string& name) {
  const std::optional<ElementType> element = element_type_named(name);
  if (!element) fail(ErrorCode::InvalidInput, "\"{}\" is not an element type", name);
  return *element;
}

val from_integer(int64_t number) { return val(static_cast<double>(number)); }

val bytes_of(const HostValue& value) {
  return val(emscripten::typed_memory_view(value.byte_length(), reinterpret_cast<uint8_t*>(value.address())));
}

HostValue filled_from(const val& described) {
  HostValue value = to_host_value(described);
  if (value.type() != ElementType::String && copy_bytes(described["bytes"], bytes_of(value)).isUndefined())
    fail(ErrorCode::InvalidInput, "a tensor's buffer was detached or resized");
  return value;
}

val pair_of(const val& first, const val& second) {
  val pair = val::array();
  pair.set(0U, first);
  pair.set(1U, second);
  return pair;
}

std::string type_name(Container container, ElementType element) {
  return container == Container::Tensor ? std::string(name_of(element))
         : container == Container::Map  ? "map"
                                        : "sequence";
}

}  // namespace

void guard(FunctionRef<void()> call) {
  try {
    // Reporting an error takes memory too.
    try {
      call();
    } catch (const Error& error) {
      report(error.code, val(error.message), val(error.node), val(error.input));
    }
  } catch (const std::bad_alloc&) {
    report(ErrorCode::OutOfMemory, val("the engine is out of memory"));
  } catch (const std::length_error&) {
    report(ErrorCode::OutOfMemory, val("the engine is out of memory"));
  }
}

val guarded(FunctionRef<val()> call) {
  val result;
  guard([&] { result = call(); });
  return result;
}

void for_each(const val& array, FunctionRef<void(const val&)> visit) {
  for (unsigned index = 0, length = array["length"].as<unsigned>(); index < length; ++index) visit(array[index]);
}

std::vector<std::string> to_strings(const val& array) {
  std::vector<std::string> strings;
  for_each(array, [&](const val& item) { strings.push_back(item.as<std::string>()); });
  return strings;
}

int64_t to_integer(const val& number) { return static_cast<int64_t>(number.as<double>()); }

void to_byte_source(const val& source, ByteSource& target) {
  target.name = source["name"].as<std::string>();
  target.size = to_integer(source["size"]);
  target.fill = [source](uint64_t offset, std::span<std::byte> bytes) {
    const auto view = emscripten::typed_memory_view(bytes.size(), reinterpret_cast<uint8_t*>(bytes.data()));
    return source.call<bool>("read", static_cast<double>(offset), val(view));
  };
}

std::shared_ptr<ByteSource> to_file(const val& source) {
  auto file = std::make_shared<ByteSource>();
  to_byte_source(source, *file);
  return file;
}

val external_locations(const OnnxModel& model, Purpose purpose) {
  val needed = val::array();
  const val spare = val::array();
  for (const auto& external : model.external_files)
    (external->is_used ? needed : spare).call<void>("push", val(external->name));
  needed.set("spare", spare);
  // A graph that is edited may be saved, with all that it holds.
  needed.set("keepsSpare", purpose == Purpose::Editing);
  return needed;
}

void attach_file(const OnnxModel& model, const val& location, const val& source) {
  const auto name = location.as<std::string>();
  for (const auto& file : model.external_files) {
    if (file->name == name && !file->fill) return to_byte_source(source, *file);
  }
}

LoadOptions to_load_options(const val& options) {
  LoadOptions result{.optimize = options["optimize"].isTrue(),
                     .ignore_unknown_dims = options["ignoreUnknownDims"].isTrue(),
                     .outputs = to_strings(options["outputs"]),
                     .overridable = to_strings(options["overridable"])};
  for_each(options["dims"],
           [&](const val& pair) { result.dims.emplace_back(pair[0U].as<std::string>(), to_integer(pair[1U])); });
  const auto add_feedbacks = [](const val& pairs, NamedFeedbacks& feedbacks) {
    for_each(pairs,
             [&](const val& pair) { feedbacks.emplace_back(pair[0U].as<std::string>(), pair[1U].as<std::string>()); });
  };
  add_feedbacks(options["state"], result.state);
  if (options["caches"].isArray()) add_feedbacks(options["caches"], result.caches);
  if (options["lastPositionOf"].isString()) result.last_position_of = options["lastPositionOf"].as<std::string>();
  return result;
}

HostValue to_host_value(const val& described) {
  if (described.isNull()) return {};
  const auto type = described["type"].as<std::string>();
  if (type == "sequence" || type == "map") {
    std::vector<HostValue> items;
    for_each(described["items"], [&](const val& item) { items.push_back(to_host_value(item)); });
    return {type == "map" ? Container::Map : Container::Sequence, std::move(items)};
  }
  Ints shape;
  for_each(described["dims"], [&](const val& size) { shape.push_back(to_integer(size)); });
  if (type == "string") return {to_strings(described["strings"]), shape};
  return {to_element_type(type), shape};
}

Tensor copy_from_js(const val& described) { return filled_from(described).decode(); }

Tensor constant_from_js(const val& described) {
  HostValue value = filled_from(described);
  if (value.type() == ElementType::String) return value.decode();
  return keeping_nans(value.decode(), {reinterpret_cast<const char*>(value.address()), value.byte_length()});
}

ValueType to_value_type(const val& info, Dim (*named)(std::string_view)) {
  ValueType type;
  std::string name = info["type"].isString() ? info["type"].as<std::string>() : "undefined";
  type.container = name == "sequence" ? Container::Sequence : name == "map" ? Container::Map : Container::Tensor;
  type.optional = name == "optional";
  if (type.container != Container::Tensor || type.optional)
    name = info["element"].isString() ? info["element"].as<std::string>() : "undefined";
  if (name != "undefined") type.element = to_element_type(name);
  if (!info["dims"].isArray()) return type;
  type.dims.emplace();
  for_each(info["dims"], [&](const val& dim) {
    type.dims->push_back(dim.isString() ? (dim == val("?") ? Dim::unknown() : named(dim.as<std::string>()))
                                        : Dim(to_integer(dim)));
  });
  return type;
}

val to_js(const HostValue& value) {
  if (value.container() == Container::Tensor && value.type() == ElementType::Undefined) return val::null();
  val described = val::object();
  described.set("type", type_name(value.container(), value.type()));
  if (value.container() != Container::Tensor) {
    described.set("items", to_js(value.items()));
    return described;
  }
  described.set("dims", array_of(value.shape(), from_integer));
  if (value.type() == ElementType::String) {
    described.set("strings", array_of(value.strings(), [](const std::string& string) { return val(string); }));
  } else {
    described.set("address", from_integer(reinterpret_cast<uintptr_t>(value.address())));
    described.set("byteLength", from_integer(value.byte_length()));
  }
  return described;
}

val copy_to_js(const Tensor& tensor) {
  HostValue value;
  value.encode(tensor.loaded());
  val described = to_js(value);
  if (tensor.type() == ElementType::String) return described;
  const val bytes = copy_bytes(bytes_of(value));
  if (bytes.isUndefined()) fail(ErrorCode::OutOfMemory, "there is no memory for {} more bytes", value.byte_length());
  described.set("bytes", bytes);
  return described;
}

val to_js(const ValueType& type) {
  const auto from_dim = [](Dim dim) { return dim.is_number() ? from_integer(dim.number()) : val(text("{}", dim)); };
  val info = val::object();
  info.set("type", type.optional ? "optional" : type_name(type.container, type.element));
  info.set("dims", type.dims && type.container == Container::Tensor ? array_of(*type.dims, from_dim) : val::null());
  if (type.container == Container::Map && type.element != ElementType::Undefined) {
    info.set("mapValues", std::string(name_of(type.element)));
  }
  return info;
}

val to_js(const Node& node) {
  val identity = val::object();
  identity.set("name", node.name());
  identity.set("domain", node.domain);
  identity.set("op", node.op);
  identity.set("version", from_integer(node.version));
  identity.set("outputCount", node.outputs().size());
  return identity;
}

val to_js(const Port& port) {
  val info = to_js(port.type);
  info.set("name", port.name);
  info.set("optional", port.may_be_left_out());
  info.set("state", port.is_state);
  return info;
}

val to_js(const Metadata& metadata) {
  val info = val::object();
  info.set("producerName", metadata.producer_name);
  info.set("producerVersion", metadata.producer_version);
  info.set("domain", metadata.domain);
  info.set("description", metadata.description);
  info.set("graphName", metadata.graph_name);
  info.set("modelVersion", from_integer(metadata.model_version));
  info.set("irVersion", from_integer(metadata.ir_version));
  info.set("opsets", array_of(metadata.opsets, [](const Opset& opset) {
             return pair_of(val(opset.domain), from_integer(opset.version));
           }));
  info.set("properties", array_of(metadata.properties,
                                  [](const auto& entry) { return pair_of(val(entry.first), val(entry.second)); }));
  return info;
}

val to_js(const ProfileEntry& entry) {
  val info = val::object();
  info.set("node", entry.node);
  info.set("op", entry.op);
  info.set("shapes", entry.shapes);
  info.set("milliseconds", entry.milliseconds);
  if (entry.is_queued) info.set("onGpu", true);
  return info;
}

EMSCRIPTEN_BINDINGS(conversions) { emscripten::function("allocate", allocate); }

}  // namespace tenrec::bindings
