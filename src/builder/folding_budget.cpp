#include "builder/folding_budget.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/words.h"
#include "ops/convolution.h"
#include "ops/matmul.h"

namespace tenrec {
namespace {

// Work is in bytes read or written, and 2^30 of them take about a second. Doubles hold any product of sizes.
constexpr double kWorkOfAnyModel = 1 << 30;
constexpr double kWorkPerWeightByte = 64;
constexpr double kMemoryOfAnyModel = 256 << 20;
constexpr double kMemoryPerWeightByte = 16;
// Arithmetic on shapes never stops: it costs no more than the node itself.
constexpr double kFreeWork = 1 << 10;
// What a multiplication and an addition cost in a vector kernel.
constexpr double kWorkOfVectorTerm = 0.125;

// Their sizes say too little of their time, or of their strings' memory, and no real model gives them only constants.
constexpr std::string_view kUnpredictable =
    "Attention AveragePool BifurcationDetector ConvTranspose CouplePairs Det ExpertMatMul GridSample GRU Inverse "
    "LinearAttention LSTM MaxPool MaxPoolIndices MaxRoiPool MurmurHash3 NonMaxSuppression RegexFullMatch RNN RoiAlign "
    "SquaredDistances StringConcat StringNormalizer StringSplit TfIdfVectorizer Tokenizer TreeEnsemble";

double size_of(Dim dim) { return dim.is_number() ? static_cast<double>(dim.number()) : 1; }

// An output whose size depends on data is at most a small multiple of the input.
double count_of(const Value& value) {
  double count = 1;
  for (size_t axis = 0; value.has_rank() && axis < value.rank(); ++axis) count *= size_of(value.dims()[axis]);
  return count;
}

double bytes_of(const Values& values) {
  double bytes = 0;
  for (const Value* value : values) {
    if (value != nullptr) bytes += count_of(*value) * static_cast<double>(element_size(value->element()));
  }
  return bytes;
}

// What a node does beyond reading and writing each element once.
double extra_work(const Node& node) {
  const bool multiplies = node.op.contains("MatMul");
  if (!(multiplies || node.op.ends_with("Conv") || node.is("Resize")) || !node.output()->has_rank()) return 0;
  const Dims& x = node.input(0)->dims();
  if (node.is("Resize")) {
    double between_axes = sizeof(double);
    for (size_t axis = 0; axis < x.size(); ++axis)
      between_axes *= std::max(size_of(x[axis]), size_of(node.output()->dims()[axis]));
    return between_axes;
  }
  const auto* matmul = node.parameters.find<MatMul>();
  const bool by_columns = x.size() > 1 && matmul != nullptr && matmul->transpose_a;
  const double terms = multiplies ? size_of(x[x.size() - (by_columns ? 2 : 1)])
                                  : count_of(*node.input(Conv::kWeights)) /
                                        std::max(size_of(node.input(Conv::kWeights)->dims()[0]), 1.0);
  const ElementType type = node.input(0)->element();
  return count_of(*node.output()) * terms *
         (is_stored_as_float32(type) || element_size(type) == 1 ? kWorkOfVectorTerm : 1);
}

}  // namespace

FoldingBudget::FoldingBudget(uint64_t weight_bytes)
    : work_left_(kWorkOfAnyModel + kWorkPerWeightByte * static_cast<double>(weight_bytes)),
      most_memory_(static_cast<double>(Buffer::total_bytes()) + kMemoryOfAnyModel +
                   kMemoryPerWeightByte * static_cast<double>(weight_bytes)) {}

bool FoldingBudget::pay_for_reading(const Node& node) {
  return !has_word(kUnpredictable, node.op) && pay(bytes_of(node.inputs()), 0);
}

bool FoldingBudget::pay_for_computing(const Node& node) {
  const double made = bytes_of(node.outputs());
  return pay(made + extra_work(node), made);
}

bool FoldingBudget::pay(double work, double memory) {
  if (work <= kFreeWork) return true;
  if (work > work_left_ || static_cast<double>(Buffer::total_bytes()) + memory > most_memory_) return false;
  work_left_ -= work;
  return true;
}

}  // namespace tenrec
