#include <algorithm>
#include <cctype>

#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

void cast_to(ImportContext& node, ElementType type) {
  const Attributes attributes = node.attributes.only({"saturate", "round_mode"}).with({{"to", type}});
  if (node.input(0)->element() == type) return node.set_output(0, node.input(0));
  node.become("Cast", {node.input(0)}, attributes);
}

void import_cast(ImportContext& node) { cast_to(node, node.attributes.element_type("to")); }

// Opset 1 spelled the type out, as in "FLOAT".
void import_cast_1(ImportContext& node) {
  std::string name(node.attributes.string("to"));
  std::transform(name.begin(), name.end(), name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::optional<ElementType> type = element_type_named(name == "float"    ? "float32"
                                                             : name == "double" ? "float64"
                                                                                : name);
  if (!type) fail(ErrorCode::InvalidModel, "\"{}\" is not an element type", name);
  cast_to(node, *type);
}

void import_cast_like(ImportContext& node) { cast_to(node, node.input(1)->element()); }

void import_bit_cast(ImportContext& node) { node.become("BitCast", {node.input(0)}, node.attributes.only({"to"})); }

constexpr Importer kImporters[] = {
    {"Cast", 1, import_cast_1},
    {"Cast", 6, import_cast},
    {"CastLike", 15, import_cast_like},
    {"BitCast", 26, import_bit_cast},
};

}  // namespace

std::span<const Importer> cast_importers() { return kImporters; }

}  // namespace tenrec
