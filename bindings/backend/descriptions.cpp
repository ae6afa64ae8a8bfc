#include "bindings/backend/descriptions.h"

#include <cstring>

#include "bindings/conversions.h"
#include "cpu/deferred_fold.h"
#include "ops/addressing.h"
#include "ops/cache.h"
#include "ops/convolution.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/pooling.h"
#include "ops/reduction.h"
#include "ops/resize.h"

namespace tenrec {

TENREC_FIELDS(StridedRead, shape, strides, start)
TENREC_FIELDS(Addressing, grid, grid_strides, limits, index_strides, run, blocks, wide)

namespace bindings {
namespace {

// Makes objects of structs, with the names of their fields in camel case. Bools and enums become numbers.
class FieldCopier final : public FieldVisitor {
 public:
  void open(const char* names) override {
    const val opened = names == nullptr ? val::array() : val::object();
    add(opened);
    levels_.push_back({opened, names});
  }
  void close() override { levels_.pop_back(); }
  void integer(int64_t value) override { add(val(static_cast<double>(value))); }
  void real(float value) override { add(val(static_cast<double>(value))); }
  void element_type(ElementType value) override { add(val(std::string(name_of(value)))); }

  val result;

 private:
  struct Level {
    val container;
    const char* names;  // Of the fields that are still to come.
  };

  void add(const val& value) {
    if (levels_.empty()) {
      result = value;
      return;
    }
    auto& [container, names] = levels_.back();
    if (names == nullptr) return container.call<void>("push", value);
    std::string name;
    for (names += std::strspn(names, ", "); *names != ',' && *names != '\0'; ++names)
      name += *names == '_' ? static_cast<char>(*++names - 'a' + 'A') : *names;
    container.set(name, value);
  }

  std::vector<Level> levels_;
};

template <class T>
val copied(const T& value) {
  FieldCopier copier;
  visit_field(copier, value);
  return copier.result;
}

Ints sizes_of(const Dims& dims) {
  Ints sizes;
  for (const Dim dim : dims) sizes.push_back(dim.is_number() ? dim.number() : -1);
  return sizes;
}

val describe_value(const Value* value) {
  if (value == nullptr) return {};
  val described = val::object();
  described.set("type", copied(value->element()));
  described.set("storage", copied(storage_type(value->element())));
  described.set("isConstant", value->is_constant() && value->backend != nullptr);
  if (value->has_rank()) described.set("declared", copied(sizes_of(value->dims())));
  return described;
}

// Copies, since the table is gone by the time that JavaScript looks.
val describe_table(const kernels::FilterAxis& table) {
  static_assert(sizeof(kernels::Taps) == 4 * sizeof(uint32_t));
  const auto* const taps = reinterpret_cast<const uint32_t*>(table.outputs.data());
  val described = val::object();
  described.set("dilation", table.dilation);
  described.set("taps", val(emscripten::typed_memory_view(4 * table.outputs.size(), taps)).call<val>("slice"));
  described.set("weights",
                val(emscripten::typed_memory_view(table.weights.size(), table.weights.data())).call<val>("slice"));
  return described;
}

Ints pads_before(const ConcreteNode& conv) {
  const ConvGeometry geometry(conv.node, conv.input(Conv::kWeights).shape());
  Ints pads;
  for (size_t axis = 0; axis < geometry.window.rank(); ++axis) {
    const size_t input = conv.input(Conv::kInput).dim(axis + 1);
    pads.push_back(geometry.is_transposed ? geometry.cropped_before(axis, static_cast<int64_t>(input))
                                          : static_cast<int64_t>(geometry.window.along(axis, input).pad_before));
  }
  return pads;
}

val describe_geometry(const ConcreteNode& concrete) {
  const Node& node = concrete.node;
  if (node.is("Transpose") || node.is("Slice") || node.is("Expand") || node.is("Tile"))
    return copied(strided_read_of(concrete));
  if (node.parameters.find<Gather>() != nullptr || node.parameters.find<Scatter>() != nullptr || node.is("GatherND"))
    return copied(addressing_of(concrete));
  if (node.parameters.find<Conv>() != nullptr) return copied(pads_before(concrete));
  if (node.is("WriteCache")) return copied(concrete.input(KvCache::kLengths).to_ints());
  if (node.is("Pad")) return copied(sizes_of(pads_of(concrete)));
  if (node.is("Resize") || node.parameters.find<Pool>() != nullptr)
    return array_of(node.is("Resize") ? resize_tables(concrete) : window_tables(concrete, 1), describe_table);
  if (const auto* reduce = node.parameters.find<Reduce>()) {
    const Ints given = concrete.has(Reduce::kAxes) ? concrete.input(Reduce::kAxes).to_ints() : reduce->axes;
    return copied(reduce->reduced_axes(given, concrete.input(Reduce::kInput).rank()));
  }
  return node.is("Bounded") ? val(std::string(concrete.attributes.string("what"))) : val();
}

}  // namespace

StoredWeight as_stored(const Node& node, size_t slot) {
  StoredWeight weight{node.input(slot)->initializer};
  while (const DeferredFold* deferred = DeferredFold::of(weight.tensor)) {
    const Node& fold = deferred->node();
    const Tensor& operand = fold.input(0)->initializer;
    const bool is_matrix = node.is("MatMul") && slot == Product::kWeights && weight.tensor.rank() == 2;
    if (fold.is("Cast") && weight.tensor.type() == ElementType::Float32 && is_stored_as_float32(operand.type())) {
      weight.tensor = operand.reshaped(weight.tensor.shape());
    } else if (is_matrix && fold.is("Transpose") && operand.rank() == 2 && operand.dim(0) == weight.tensor.dim(1) &&
               fold.as<Transpose>().permutation_for(2) == Ints{1, 0}) {
      weight = {operand, !weight.is_transposed};
    } else {
      break;
    }
  }
  return weight;
}

bool is_half(const Tensor& weight) {
  return weight.storage() == Storage::File && weight.type() == ElementType::Float16;
}

val describe_node(const Node& node) {
  FieldCopier parameters;
  node.parameters.visit(parameters);
  val described = val::object();
  described.set("op", node.op);
  described.set("parameters", parameters.result);
  described.set("inputs", array_of(node.inputs(), describe_value));
  for (unsigned slot = 0; slot < node.input_count(); ++slot) {
    if (node.input(slot) == nullptr || !node.input(slot)->initializer.is_deferred()) continue;
    const auto [tensor, is_transposed] = as_stored(node, slot);
    val input = described["inputs"][slot];
    input.set("isHalf", is_half(tensor));
    input.set("isTransposed", is_transposed);
  }
  described.set("outputs", array_of(node.outputs(), describe_value));
  return described;
}

val describe_step(const StepContext& context) {
  val described = describe_node(context.node);
  for (unsigned slot = 0; slot < context.input_count(); ++slot) {
    if (context.has(slot)) described["inputs"][slot].set("dims", copied(context.input(slot).shape()));
  }
  for (unsigned slot = 0; slot < context.output_count(); ++slot) {
    val output = described["outputs"][slot];
    output.set("dims", copied(context.output(slot).shape()));
    output.set("isView", context.is_view(slot));
  }
  described.set("geometry", describe_geometry(context));
  return described;
}

}  // namespace bindings
}  // namespace tenrec
