// Weights of a few bits, quantised by block. They stay packed.
#include "base/checked.h"
#include "onnx/importer_table.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

using enum ElementType;

void import_matmul_nbits(ImportContext& node) {
  if (node.attributes.flag("weight_prepacked"))
    fail(ErrorCode::Unsupported, "the weights are prepacked for a GPU; export the model without that");
  node.become("MatMulNBits",
              {node.input(0), node.input(1), node.optional_input(5), nullptr, node.input(2), node.optional_input(3),
               node.optional_input(4)},
              node.attributes.only({"K", "N", "bits", "block_size", "accuracy_level"}));
}

// The bytes that a file has for 4-bit integers, which would take one each once loaded.
Expr as_bytes(Expr values) {
  if (values.value == nullptr || values->element() == Uint8) return values;
  if (!values->is_constant()) fail(ErrorCode::Unsupported, "a table of {} must be constant", values->element());
  const Tensor& given = values->initializer;
  const Ints shape{static_cast<int64_t>(encoded_size(given.type(), given.count()))};
  if (given.data() == nullptr) return values.builder->constant(given.view(Uint8, shape));
  const Tensor bytes = Tensor::uninitialized(Uint8, shape);
  encode_elements(given.type(), given.data(), bytes.data(), given.count());
  return values.builder->constant(bytes);
}

void import_gather_block_quantized(ImportContext& node) {
  const Expr table = node.input(0);
  const Expr zero_points = node.optional_input(3);
  const ElementType type = table->element();
  const int64_t bits = node.attributes.integer("bits", 4);
  if (type == Uint8 ? bits != 2 && bits != 4 && bits != 8 : bits != 4 || (type != Int4 && type != Uint4))
    fail(ErrorCode::Unsupported, "a table of {} with {} bits isn't supported", type, bits);
  std::optional<Ints> shape = to_numbers(table->dims());
  require(shape && !shape->empty(), "the table has shape {}, but must have a fixed one with an axis", table->dims());
  if (zero_points.value != nullptr) {
    require(zero_points->element() == type && (type == Uint8 || zero_points->dims() == node.input(2)->dims()),
            "the zero points are {}, but must have the table's type and the scales' shape", zero_points->type);
  }
  if (type == Uint8 && bits < 8) {
    require(normalize_axis(node.attributes.integer("quantize_axis", 1), shape->size()) == shape->size() - 1,
            "quantize_axis must be the last one, along which the table is packed");
    shape->back() = checked_multiply(shape->back(), 8 / bits);
  }
  checked_size(*shape);
  node.become("GatherBlockQuantized", {as_bytes(table), node.input(1), node.input(2), as_bytes(zero_points)},
              node.attributes.only({"gather_axis", "quantize_axis", "block_size"})
                  .with({{"shape", *shape}, {"bits", bits}, {"signed", type == Int4}, {"padded", type == Uint8}}));
}

constexpr Importer kImporters[] = {
    {"GatherBlockQuantized", 1, import_gather_block_quantized, kMicrosoftDomain},
    {"MatMulNBits", 1, import_matmul_nbits, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> low_bit_importers() { return kImporters; }

}  // namespace tenrec
