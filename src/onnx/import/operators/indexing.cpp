#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

void import_gather(ImportContext& node) {
  node.become(node.op, {node.input(0), node.input(1)}, node.attributes.only({"axis"}));
}

void import_gather_nd(ImportContext& node) {
  node.become("GatherND", {node.input(0), node.input(1)}, node.attributes.only({"batch_dims"}));
}

void import_scatter_elements(ImportContext& node) {
  node.become("ScatterElements", {node.input(0), node.input(1), node.input(2)},
              node.attributes.only({"axis", "reduction"}));
}

void import_scatter_nd(ImportContext& node) {
  node.become("ScatterND", {node.input(0), node.input(1), node.input(2)}, node.attributes.only({"reduction"}));
}

void import_non_zero(ImportContext& node) { node.become("NonZero", {node.input(0)}); }

constexpr Importer kImporters[] = {
    {"Gather", 1, import_gather},
    {"GatherElements", 11, import_gather},
    {"GatherND", 11, import_gather_nd},
    {"Scatter", 9, import_scatter_elements},
    {"ScatterElements", 11, import_scatter_elements},
    {"ScatterND", 11, import_scatter_nd},
    {"NonZero", 9, import_non_zero},
    {"GatherND", 1, import_gather_nd, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> indexing_importers() { return kImporters; }

}  // namespace tenrec
