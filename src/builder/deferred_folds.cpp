#include "builder/deferred_folds.h"

#include "base/words.h"
#include "cpu/deferred_fold.h"
#include "graph/node_key.h"

namespace tenrec {
namespace {

constexpr size_t kLeastDeferredBytes = 64 << 10;
// Loading recurses through the folds, and holds a tensor for each.
constexpr size_t kDeepest = 4;

bool is_large(const Value& constant) { return constant.initializer.bytes() >= kLeastDeferredBytes; }

// The one large input, if it is deferred.
const Tensor* weight_of(const Node& node) {
  const Tensor* weight = nullptr;
  for (const Value* input : node.inputs()) {
    if (input == nullptr || !is_large(*input)) continue;
    if (weight != nullptr || !input->initializer.is_deferred()) return nullptr;
    weight = &input->initializer;
  }
  return weight;
}

void add_constant(NodeKey& key, const Value& input) {
  key.add(input.initializer.shape());
  if (is_large(input)) return key.add_address(input.initializer.storage_id());
  const Tensor elements = input.initializer.loaded();
  key.add(elements.data(), elements.bytes());
}

size_t count_folds(const Tensor& weight) {
  const DeferredFold* fold = DeferredFold::of(weight);
  return fold == nullptr ? 0 : 1 + count_folds(*weight_of(fold->node()));
}

}  // namespace

Tensor DeferredFolds::defer(const Node& node) {
  const bool reshapes = node.is("Reshape") || node.is("Regroup") || node.is("Squeeze") || node.is("Unsqueeze");
  if (!reshapes && !has_word("Transpose Cast Mul Div Dequantize", node.op)) return {};
  const Tensor* weight = weight_of(node);
  const ValueType& type = node.output()->type;
  const std::optional<Ints> shape = type.dims ? to_numbers(*type.dims) : std::nullopt;
  if (weight == nullptr || !shape || type.element == ElementType::String) return {};
  const Tensor outline = Tensor::outline(type.element, *shape);
  if (outline.count() != weight->count() || (outline.bytes() > weight->bytes() && !node.is("Dequantize"))) return {};
  if (reshapes) return weight == &node.input(0)->initializer ? weight->reshaped(*shape) : Tensor();

  if (count_folds(*weight) == kDeepest) return {};
  const std::string key = NodeKey(node, &add_constant).bytes;
  if (const auto found = indices_.find(key); found != indices_.end()) return results_[found->second];
  results_.push_back(Tensor::from_recipe(type.element, *shape, std::make_shared<DeferredFold>(node)));
  indices_[key] = results_.size() - 1;
  return results_.back();
}

}  // namespace tenrec
