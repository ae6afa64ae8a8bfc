#include "ops/indexing.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

void import_gather(ImportContext& node) {
  node.become(node.op, {node.input(0), node.input(1)}, Gather{.axis = node.attributes.integer("axis", 0)});
}

void import_gather_nd(ImportContext& node) {
  node.become("GatherND", {node.input(0), node.input(1)},
              GatherND{.batch_axes = node.attributes.integer("batch_dims", 0)});
}

Scatter::Reduction reduction_of(const ImportContext& node) {
  return static_cast<Scatter::Reduction>(node.attributes.choice("reduction", {"none", "add", "mul", "max", "min"}));
}

void import_scatter_elements(ImportContext& node) {
  node.become("ScatterElements", {node.input(0), node.input(1), node.input(2)},
              Scatter{.axis = node.attributes.integer("axis", 0), .reduction = reduction_of(node)});
}

void import_scatter_nd(ImportContext& node) {
  node.become("ScatterND", {node.input(0), node.input(1), node.input(2)}, Scatter{.reduction = reduction_of(node)});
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
