// Weights of a few bits, quantised by block. They stay packed.
#include "base/checked.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/low_bit_gather.h"
#include "ops/low_bit_matmul.h"
#include "ops/matmul.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

using enum ElementType;

MatMulNBits read_sizes(const Attributes& attributes) {
  return {.depth = attributes.integer("K"),
          .columns = attributes.integer("N"),
          .block_size = attributes.integer("block_size")};
}

void import_matmul_nbits(ImportContext& node) {
  if (node.attributes.flag("weight_prepacked"))
    fail(ErrorCode::Unsupported, "the weights are prepacked for a GPU; export the model without that");
  using enum MatMulNBits::Input;
  const Values inputs = in_slots({{kInput, node.input(0)},
                                  {kCodes, node.input(1)},
                                  {kBias, node.optional_input(5)},
                                  {kScales, node.input(2)},
                                  {kZeroPoints, node.optional_input(3)},
                                  {kBlockIndices, node.optional_input(4)}});
  MatMulNBits product = read_sizes(node.attributes);
  product.bits = node.attributes.integer("bits", 4);
  product.allows_int8 = node.attributes.integer("accuracy_level", 0) == 4;
  node.become("MatMulNBits", inputs, product);
}

// What the codes of bitsandbytes stand for: FP4, and NF4's quantiles of the normal distribution.
constexpr float kBnb4Levels[2][16] = {
    {0, 1 / 192.0F, 2 / 3.0F, 1, 1 / 3.0F, 0.5F, 1 / 6.0F, 0.25F, -0.0F, -1 / 192.0F, -2 / 3.0F, -1, -1 / 3.0F, -0.5F,
     -1 / 6.0F, -0.25F},
    {-1, -0.69619280F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.09105004F, 0, 0.07958030F,
     0.16093020F, 0.24611230F, 0.33791524F, 0.44070983F, 0.56261700F, 0.72295684F, 1},
};

// As a list of floats. A byte's high code comes first.
Expr dequantize_bnb4(ImportContext& node, std::span<const float> levels, int64_t count, int64_t block_size) {
  const Expr bytes = node.cast(node.reshape(node.input(1), {-1, 1}), Int32);
  const Expr codes = node.reshape(node.concat({bytes / 16, apply("And", bytes, 15)}, 1), {-1});
  const Expr places = node.iota(node.integer(count));
  const Expr scales = node.gather(node.reshape(node.input(2), {-1}), places / node.integer(block_size));
  return scales * node.gather(node.constant(Tensor::of_floats(levels)), node.gather(codes, places));
}

void import_matmul_bnb4(ImportContext& node) {
  node.ignore({"training_mode"});
  const int64_t kind = node.attributes.integer("quant_type");
  const int64_t block_size = node.attributes.integer("block_size");
  const int64_t depth = node.attributes.integer("K");
  require(kind == 0 || kind == 1, "quant_type is {}, but must be 0 or 1", kind);
  const std::span<const float> levels = kBnb4Levels[kind];
  if (!node.attributes.flag("transB", true))
    fail(ErrorCode::Unsupported, "transB must be 1, as it is outside training");
  if (block_size <= 0 || depth % block_size == 0) {
    using enum MatMulNBits::Input;
    MatMulNBits product = read_sizes(node.attributes);
    product.levels.append(levels);
    return node.become("MatMulNBits",
                       in_slots({{kInput, node.input(0)}, {kCodes, node.input(1)}, {kScales, node.input(2)}}), product);
  }
  // The low-bit kernels need each block to lie in one column.
  const int64_t rows = node.attributes.integer("N");
  const Expr weights =
      node.reshape(dequantize_bnb4(node, levels, checked_multiply(rows, depth), block_size), {rows, depth});
  node.become("MatMul", {node.input(0), weights}, MatMul{.transpose_b = true});
}

// The bytes that a file has for 4-bit integers, which would take one each once loaded.
Expr as_bytes(Expr values) {
  if (values.value == nullptr || values->element() == Uint8) return values;
  if (!values->is_constant()) fail(ErrorCode::Unsupported, "a table of {} must be constant", values->element());
  const Tensor& given = values->initializer;
  const Ints shape{static_cast<int64_t>(encoded_size(given.type(), given.count()))};
  if (given.storage() == Storage::File) return values.builder->constant(given.view(Uint8, shape));
  const Tensor bytes = Tensor::uninitialized(Uint8, shape);
  encode_elements(given.type(), given.loaded().data(), bytes.data(), given.count());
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
  const size_t gather_axis = normalize_axis(node.attributes.integer("gather_axis", 0), shape->size());
  const size_t quantize_axis = normalize_axis(node.attributes.integer("quantize_axis", 1), shape->size());
  if (type == Uint8 && bits < 8) {
    require(quantize_axis == shape->size() - 1, "quantize_axis must be the last one, along which the table is packed");
    shape->back() = checked_multiply(shape->back(), 8 / bits);
  }
  checked_size(*shape);
  const int64_t block_size = node.attributes.integer("block_size", 128);
  require(block_size > 0, "block_size is {}, but must be positive", block_size);
  node.become("GatherBlockQuantized", {as_bytes(table), node.input(1), node.input(2), as_bytes(zero_points)},
              GatherBlockQuantized{.shape = *shape,
                                   .gather_axis = gather_axis,
                                   .quantize_axis = quantize_axis,
                                   .block_size = checked_size(block_size),
                                   .bits = static_cast<size_t>(bits),
                                   .is_signed = type == Int4,
                                   .is_padded = type == Uint8});
}

constexpr Importer kImporters[] = {
    {"GatherBlockQuantized", 1, import_gather_block_quantized, kMicrosoftDomain},
    {"MatMulBnb4", 1, import_matmul_bnb4, kMicrosoftDomain},
    {"MatMulNBits", 1, import_matmul_nbits, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> low_bit_importers() { return kImporters; }

}  // namespace tenrec
