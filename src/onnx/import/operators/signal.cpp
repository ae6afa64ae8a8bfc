#include <numbers>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

// In opset 20 the axis became an input, and its default the last signal axis in place of the first.
void import_dft(ImportContext& node) {
  const bool is_old = node.version < 20;
  const Expr axis = is_old              ? node.integer(node.attributes.integer("axis", 1))
                    : node.has_input(2) ? node.input(2)
                                        : node.integer(-2);
  node.become("DFT", {node.input(0), node.optional_input(1), axis}, node.attributes.only({"inverse", "onesided"}));
}

void import_stft(ImportContext& node) {
  node.become("STFT", {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)},
              node.attributes.only({"onesided"}));
}

// Windows and filter banks are worked out in float64, and mostly once, at load.
Expr real_input(ImportContext& node, size_t index) {
  return node.cast(node.reshape(node.input(index), {}), ElementType::Float64);
}

Expr positions(Expr count) { return count.builder->cast(count.builder->iota(count), ElementType::Float64); }

void set_converted_output(ImportContext& node, Expr y) {
  node.set_output(0, node.cast(y, node.attributes.element_type("output_datatype", ElementType::Float32)));
}

void expand_cosine_window(ImportContext& node, double mean, double first, double second) {
  const Expr size = real_input(node, 0);
  const Expr period = node.attributes.flag("periodic", true) ? size : size - 1;
  const Expr angle = positions(size) * (2 * std::numbers::pi) / period;
  set_converted_output(node, (mean - apply("Cos", angle) * first) + apply("Cos", angle * 2) * second);
}

// The specification leaves the bands' edges to its reference code, which puts each on a whole bin.
void expand_mel_weight_matrix(ImportContext& node) {
  const Expr bands = real_input(node, 0);
  const Expr length = real_input(node, 1);
  const Expr lowest = real_input(node, 3) + 700;
  const Expr growth = apply("Log", (real_input(node, 4) + 700) / lowest) / (bands + 2);
  const Expr hertz = lowest * apply("Exp", positions(bands + 2) * growth) - 700;
  const Expr edges = apply("Floor", (length + 1) * hertz / real_input(node, 2));
  const Expr centres = node.slice(edges, 0, 1, -1);
  const Expr offsets = node.unsqueeze(positions(length / 2 + 1), {1}) - centres;
  const Expr rising = offsets / apply("Max", centres - node.slice(edges, 0, 0, -2), 1) + 1;
  const Expr falling = 1 - offsets / apply("Max", node.slice(edges, 0, 2) - centres, 1);
  set_converted_output(node, apply("Max", apply("Min", rising, falling), 0));
}

constexpr Importer kImporters[] = {
    {"DFT", 17, import_dft},
    {"STFT", 17, import_stft},
    {"HannWindow", 17, [](ImportContext& node) { expand_cosine_window(node, 0.5, 0.5, 0); }},
    {"HammingWindow", 17, [](ImportContext& node) { expand_cosine_window(node, 25.0 / 46, 21.0 / 46, 0); }},
    {"BlackmanWindow", 17, [](ImportContext& node) { expand_cosine_window(node, 0.42, 0.5, 0.08); }},
    {"MelWeightMatrix", 17, expand_mel_weight_matrix},
};

}  // namespace

std::span<const Importer> signal_importers() { return kImporters; }

}  // namespace tenrec
