#include "ops/movement.h"
#include "onnx/import/importer_table.h"
#include "ops/concat.h"
#include "ops/pad.h"

namespace tenrec {
namespace {

// A list that a later opset made an input. Null if it is absent.
Value* list_as_input(ImportContext& node, std::string_view name) {
  return node.attributes.has(name) ? node.ints(node.attributes.ints(name)).value : nullptr;
}

// Without `perm`, Transpose reverses the axes, however many they turn out to be.
void import_transpose(ImportContext& node) {
  node.become("Transpose", {node.input(0)},
              Transpose{.permutation = node.attributes.ints("perm"), .reverses = !node.attributes.has("perm")});
}

void import_slice_1(ImportContext& node) {
  node.become("Slice",
              {node.input(0), list_as_input(node, "starts"), list_as_input(node, "ends"), list_as_input(node, "axes")});
}

void import_slice(ImportContext& node) {
  node.become("Slice", {node.input(0), node.input(1), node.input(2), node.optional_input(3), node.optional_input(4)});
}

void import_concat(ImportContext& node) {
  const int64_t axis = node.version < 4 ? node.attributes.integer("axis", 1) : node.attributes.integer("axis");
  const Expr joined = node.concat(node.inputs(), axis);
  // Caches are looked for before any pass has run.
  node.set_output(0, node.input_count() == 1 && joined->has_rank() ? node.input(0) : joined);
}

void import_split(ImportContext& node) {
  Value* sizes = node.version < 13 ? list_as_input(node, "split") : nullptr;
  if (sizes == nullptr && node.has_input(1)) sizes = node.cast(node.input(1), ElementType::Int64);
  const bool counted = node.version >= 18 && node.attributes.has("num_outputs");
  require(!counted || node.attributes.integer("num_outputs") == static_cast<int64_t>(node.output_count()),
          "num_outputs differs from its {} outputs", node.output_count());
  node.become("Split", {node.input(0), sizes}, Split{.axis = node.attributes.integer("axis", 0), .uneven = counted});
}

void import_expand(ImportContext& node) { node.become("Expand", {node.input(0), node.input(1)}); }

void import_tile_1(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr axes = node.iota(node.size_of(node.shape_of(x), 0));
  const Expr chosen = node.emit("Equal", {axes, node.cast(node.input(2), ElementType::Int64)});
  node.become("Tile", {x, node.emit("Where", {chosen, node.cast(node.input(1), ElementType::Int64), node.integer(1)})});
}

void import_tile(ImportContext& node) { node.become("Tile", {node.input(0), node.input(1)}); }

Pad read_pad(const ImportContext& node) {
  return {.mode = static_cast<Pad::Mode>(node.attributes.choice("mode", {"constant", "edge", "reflect", "wrap"}))};
}

void import_pad_1(ImportContext& node) {
  const Expr x = node.input(0);
  node.become("Pad",
              {x, list_as_input(node, node.version < 2 ? "paddings" : "pads"),
               node.scalar(x->element(), node.attributes.real("value", 0))},
              read_pad(node));
}

void import_pad(ImportContext& node) {
  node.become("Pad", {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)}, read_pad(node));
}

int64_t block_size_of(const ImportContext& node) {
  const int64_t size = node.attributes.integer("blocksize");
  require(size > 0 && size <= INT32_MAX, "blocksize is {}", size);
  return size;
}

void expand_depth_to_space(ImportContext& node) {
  const int64_t block = block_size_of(node);
  const bool depth_first = node.attributes.choice("mode", {"DCR", "CRD"}) == 0;
  const Ints split = depth_first ? Ints{1, block, block, -1, 1, 1} : Ints{1, -1, block, block, 1, 1};
  const Expr blocks = node.regroup(node.input(0), split, {0, -1, -1, -1, 2, 3});
  const Expr spread = node.transpose(blocks, depth_first ? Ints{0, 3, 4, 1, 5, 2} : Ints{0, 1, 4, 2, 5, 3});
  node.set_output(0, node.regroup(spread, {1, 1, block, block}, {0, 1, 2, 4}));
}

void expand_space_to_depth(ImportContext& node) {
  const int64_t block = block_size_of(node);
  const Expr rows = node.regroup(node.input(0), {1, 1, -1, block, 1}, {0, 1, -1, -1, 3});
  const Expr blocks = node.regroup(rows, {1, 1, 1, block, -1, block}, {0, 1, 2, -1, -1, -1});
  const Expr stacked = node.transpose(blocks, {0, 3, 5, 1, 2, 4});
  node.set_output(0, node.regroup(stacked, {1, block * block, 1, 1}, {0, 3, 4, 5}));
}

constexpr Importer kImporters[] = {
    {"Transpose", 1, import_transpose},
    {"Slice", 1, import_slice_1},
    {"Slice", 10, import_slice},
    {"Concat", 1, import_concat},
    {"Split", 1, import_split},
    {"Expand", 8, import_expand},
    {"Tile", 1, import_tile_1},
    {"Tile", 6, import_tile},
    {"Pad", 1, import_pad_1},
    {"Pad", 11, import_pad},
    {"DepthToSpace", 1, expand_depth_to_space},
    {"SpaceToDepth", 1, expand_space_to_depth},
    {"Pad", 1, import_pad, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> movement_importers() { return kImporters; }

}  // namespace tenrec
