#include "cpu/half_weights.h"

#include "graph/node_key.h"
#include "ops/indexing.h"
#include "ops/matmul.h"

namespace tenrec {
namespace {

// Less would save little, and a short column costs as much to finish as to multiply.
constexpr size_t kFewestWeights = 16 << 10;
constexpr size_t kShortestSide = 32;

std::shared_ptr<PackedHalves> read_halves(const FileMatrix& file) {
  auto packed = std::make_shared<PackedHalves>();
  const size_t rows = file.stored.dim(0);
  const size_t length = file.stored.dim(1);
  const Tensor bits = file.stored.view(ElementType::Uint16, file.stored.shape());
  packed->storage = file.is_transposed ? bits.loaded() : Tensor::uninitialized(bits.type(), bits.shape());
  auto* const halves = packed->storage.as<uint16_t>();
  if (!file.is_transposed) {
    file.for_each_block(bits.type(), [&](size_t row, const Tensor& block) {
      kernels::transpose_halves(block.as<uint16_t>(), block.dim(0), length, halves + row, rows);
    });
  }
  packed->matrix = {.depth = file.is_transposed ? length : rows,
                    .columns = file.is_transposed ? rows : length,
                    .halves = halves,
                    .shift = kernels::normalize_halves(halves, bits.count())};
  if (packed->matrix.shift < 0) packed->storage.clear();
  return packed;
}

}  // namespace

std::optional<FileMatrix> find_halves(const Node& node, size_t slot) {
  const auto* matmul = node.is("MatMul") ? &node.as<MatMul>() : nullptr;
  const bool suits = matmul != nullptr ? slot == Product::kWeights && !matmul->transpose_a
                                       : node.is("Gather") && slot == Gather::kData && node.as<Gather>().axis == 0;
  if (!suits || !node.input(slot)->is_constant() || !is_stored_as_float32(node.input(slot)->element()))
    return std::nullopt;
  // A table's rows are the columns of a product's weights.
  std::optional<FileMatrix> file = find_in_file(node.input(slot)->initializer, matmul == nullptr || matmul->transpose_b,
                                                matmul != nullptr ? matmul->scale : 1);
  if (!file || file->stored.type() != ElementType::Float16 || file->stored.count() < kFewestWeights ||
      std::min(file->stored.dim(0), file->stored.dim(1)) < kShortestSide || (matmul == nullptr && file->scale != 1))
    return std::nullopt;
  return file;
}

bool pack_halves(PackContext& context, size_t slot) {
  const std::optional<FileMatrix> file = find_halves(context.node, slot);
  if (!file) return false;
  NodeKey key;
  key.add_address(file->stored.storage_id());
  key.add(file->stored.shape());
  key.bytes += file->is_transposed ? 't' : 'n';
  SharedPacking& shared = context.shared[key.bytes];
  if (shared.packed == nullptr) shared = {file->stored, read_halves(*file)};
  const auto& halves = static_cast<const PackedHalves&>(*shared.packed);
  if (halves.storage.is_none()) return false;
  auto own = std::make_unique<PackedHalves>(halves);
  own->scale = file->scale;
  context.result = std::move(own);
  context.consume(slot);
  return true;
}

}  // namespace tenrec
