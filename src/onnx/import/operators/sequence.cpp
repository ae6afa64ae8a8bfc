#include "onnx/import/importer_table.h"
#include "onnx/read/type_reader.h"
#include "ops/pieces.h"

namespace tenrec {
namespace {

void import_empty(ImportContext& node) {
  node.become("SequenceConstruct", {}, {{"dtype", node.attributes.element_type("dtype", ElementType::Float32)}});
}

void import_construct(ImportContext& node) { node.become(node.op, node.inputs()); }

void import_insert(ImportContext& node) {
  node.become(node.op, {node.input(0), node.input(1), node.optional_input(2)});
}

void import_erase(ImportContext& node) { node.become(node.op, {node.input(0), node.optional_input(1)}); }

void import_at(ImportContext& node) { node.become(node.op, {node.input(0), node.input(1)}); }

void import_length(ImportContext& node) { node.become(node.op, {node.input(0)}); }

void import_split(ImportContext& node) {
  const bool squeeze = !node.attributes.flag("keepdims", true) && !node.has_input(1);
  node.become(node.op, {node.input(0), node.optional_input(1)},
              node.attributes.only({"axis"}).with({{"squeeze", squeeze}}));
}

void import_concat(ImportContext& node) {
  node.become(node.op, {node.input(0)}, node.attributes.only({"axis", "new_axis"}));
}

void import_optional(ImportContext& node) {
  const Attribute* declared = node.attributes.find("type");
  if (node.has_input(0)) return node.set_output(0, node.input(0));
  require(declared != nullptr && declared->kind == Attribute::Kind::Type, "it has neither an input nor a type");
  // The attribute keeps it from being merged with one of another type.
  const Expr empty = node.emit("EmptyOptional", {}, {*declared});
  empty->type = read_value_type(declared->strings[0]);
  empty->type.optional = true;
  if (empty->has_rank()) empty->type.dims = without_symbols(empty->dims());
  node.set_output(0, empty);
}

bool may_be_empty(Expr x) { return x->type.optional || x->element() == ElementType::Undefined; }

void import_has_element(ImportContext& node) {
  if (node.has_input(0) && may_be_empty(node.input(0))) return node.become(node.op, {node.input(0)});
  node.set_output(0, node.scalar(ElementType::Bool, node.has_input(0) ? 1 : 0));
}

void import_get_element(ImportContext& node) {
  const Expr x = node.input(0);
  node.set_output(0, may_be_empty(x) ? node.emit(node.op, {x}) : x);
}

constexpr Importer kImporters[] = {
    {"SequenceEmpty", 11, import_empty},
    {"SequenceConstruct", 11, import_construct},
    {"SequenceInsert", 11, import_insert},
    {"SequenceErase", 11, import_erase},
    {"SequenceAt", 11, import_at},
    {"SequenceLength", 11, import_length},
    {"SplitToSequence", 11, import_split},
    {"ConcatFromSequence", 11, import_concat},
    {"Optional", 15, import_optional},
    {"OptionalHasElement", 15, import_has_element},
    {"OptionalGetElement", 15, import_get_element},
};

}  // namespace

std::span<const Importer> sequence_importers() { return kImporters; }

}  // namespace tenrec
