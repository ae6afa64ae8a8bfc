#include "builder/deferred_folds.h"

#include <cstring>

#include "base/buffer.h"
#include "graph/node_key.h"
#include "graph/operator.h"
#include "tensor/computed_source.h"

namespace tenrec {
namespace {

constexpr size_t kLeastDeferredBytes = 64 << 10;
// Loading recurses through the folds, and holds a tensor for each.
constexpr size_t kDeepest = 4;

DeferredFolds* current = nullptr;

bool is_large(const Value& constant) { return constant.initializer.bytes() >= kLeastDeferredBytes; }

// The one large input, if it is deferred.
const Tensor* weight_of(const Node& node) {
  const Tensor* weight = nullptr;
  for (const Value* input : node.inputs()) {
    if (input == nullptr || !is_large(*input)) continue;
    if (weight != nullptr || input->initializer.data() != nullptr) return nullptr;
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

std::string storage_key(const Tensor& tensor) { return text("{}", reinterpret_cast<uintptr_t>(tensor.storage_id())); }

void compute(const Node& node, const Tensor& outline, std::byte* target) {
  std::vector<Tensor> inputs(node.input_count());
  SmallVector<const Tensor*> pointers;
  SmallVector<std::byte*> addresses;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    inputs[slot] = node.input(slot)->initializer.loaded();
    pointers.push_back(&inputs[slot]);
    addresses.push_back(inputs[slot].data());
  }
  addresses.push_back(target);
  StepContext context(node, nullptr, pointers, {&outline, 1});
  const Step step = node.definition->prepare(context);
  for (const MemoryRequests::View& view : context.requests.views)
    std::memcpy(target, addresses[view.input] + view.offset, outline.bytes());
  if (!step) return;
  const Buffer scratch(context.requests.scratch_bytes);
  step({.addresses = addresses.data(), .input_count = inputs.size(), .scratch_address = scratch.data()});
}

}  // namespace

DeferredFolds::DeferredFolds() { current = this; }
DeferredFolds::~DeferredFolds() { current = nullptr; }

const DeferredFolds::Fold* DeferredFolds::find(const Tensor& result) const {
  const auto found = indices_.find(storage_key(result));
  return found == indices_.end() ? nullptr : &folds_[found->second];
}

const Node* DeferredFolds::producer_of(const Tensor& tensor) {
  const Fold* fold = current == nullptr ? nullptr : current->find(tensor);
  return fold == nullptr ? nullptr : fold->node;
}

Tensor DeferredFolds::defer(const Node& node) {
  const bool reshapes = node.is("Reshape") || node.is("Regroup") || node.is("Squeeze") || node.is("Unsqueeze");
  if (current == nullptr || !(reshapes || node.is("Transpose") || node.is("Cast") || node.is("Mul") || node.is("Div")))
    return {};
  const Tensor* weight = weight_of(node);
  const ValueType& type = node.output()->type;
  const std::optional<Ints> shape = type.dims ? to_numbers(*type.dims) : std::nullopt;
  if (weight == nullptr || !shape || type.element == ElementType::String) return {};
  const Tensor outline = Tensor::outline(type.element, *shape);
  if (outline.count() != weight->count() || outline.bytes() > weight->bytes()) return {};
  if (reshapes) return weight == &node.input(0)->initializer ? weight->reshaped(*shape) : Tensor();

  const Fold* earlier = current->find(*weight);
  const size_t depth = earlier == nullptr ? 1 : earlier->depth + 1;
  if (depth > kDeepest) return {};
  const std::string key = NodeKey(node, &add_constant).bytes;
  if (const auto twin = current->indices_.find(key); twin != current->indices_.end())
    return current->folds_[twin->second].result;

  const auto graph = std::make_shared<Graph>();
  Values inputs;
  for (const Value* input : node.inputs()) inputs.push_back(&graph->add_constant(input->initializer));
  Node& copy = graph->add_node(node.op, inputs, {&graph->add_value()});
  copy.definition = node.definition;
  copy.attributes = node.attributes;
  copy.output()->type = type;

  const auto source = std::make_shared<ByteSource>();
  source->size = kComputedSourceSize;
  source->fill = [graph, &copy, outline](uint64_t, std::span<std::byte> target) {
    compute(copy, outline, target.data());
    return true;
  };
  const Tensor result = Tensor::deferred(type.element, *shape, source, 0);
  current->indices_[key] = current->indices_[storage_key(result)] = current->folds_.size();
  current->folds_.push_back({result, &copy, depth});
  return result;
}

}  // namespace tenrec
