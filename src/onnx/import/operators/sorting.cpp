#include "onnx/import/importer_table.h"
#include "ops/top_k.h"

namespace tenrec {
namespace {

void import_top_k(ImportContext& node) {
  node.ignore({"sorted"});  // Sorted is one of the orders that it allows.
  const Expr k = node.version < 10 ? node.ints({node.attributes.integer("k")}) : node.input(1);
  const TopK top_k{.axis = node.attributes.integer("axis", -1), .largest = node.attributes.flag("largest", true)};
  node.set_outputs(node.emit_all("TopK", {node.input(0), k}, top_k, 2));
}

void import_unique(ImportContext& node) {
  node.set_outputs(node.emit_all("Unique", {node.input(0)}, node.attributes.only({"axis", "sorted"}), 4));
}

// In order of first appearance, and without the indices of those appearances.
void import_microsoft_unique(ImportContext& node) {
  Values outputs = node.emit_all("Unique", {node.input(0)}, {{"sorted", 0}}, 4);
  outputs.erase(1);
  node.set_outputs(outputs);
}

void import_non_max_suppression(ImportContext& node) {
  const Values inputs{node.input(0), node.input(1), node.optional_input(2), node.optional_input(3),
                      node.optional_input(4)};
  node.set_output(0, node.emit("NonMaxSuppression", inputs, node.attributes.only({"center_point_box"})));
}

constexpr Importer kImporters[] = {
    {"TopK", 1, import_top_k},
    {"Unique", 11, import_unique},
    {"NonMaxSuppression", 10, import_non_max_suppression},
    {"Unique", 1, import_microsoft_unique, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> sorting_importers() { return kImporters; }

}  // namespace tenrec
