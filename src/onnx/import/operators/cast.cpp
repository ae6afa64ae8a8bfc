#include <algorithm>
#include <cctype>

#include "onnx/import/importer_table.h"
#include "ops/cast.h"

namespace tenrec {
namespace {

void cast_to(ImportContext& node, ElementType type) {
  node.ignore({"saturate", "round_mode"});
  if (node.input(0)->element() == type) return node.set_output(0, node.input(0));
  const size_t rounding = node.attributes.choice("round_mode", {"up", "down", "nearest"});
  node.become("Cast", {node.input(0)},
              Cast{.to = type,
                   .saturate = node.attributes.flag("saturate", true),
                   .exponent_rounding = static_cast<Cast::Rounding>(rounding)});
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

void import_bit_cast(ImportContext& node) {
  node.become("BitCast", {node.input(0)}, Cast{.to = node.attributes.element_type("to")});
}

constexpr Importer kImporters[] = {
    {"Cast", 1, import_cast_1},
    {"Cast", 6, import_cast},
    {"CastLike", 15, import_cast_like},
    {"BitCast", 26, import_bit_cast},
};

}  // namespace

std::span<const Importer> cast_importers() { return kImporters; }

}  // namespace tenrec
