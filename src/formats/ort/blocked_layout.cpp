#include "formats/ort/blocked_layout.h"

#include <algorithm>
#include <memory>

#include "base/checked.h"
#include "formats/ort/rewriting.h"
#include "onnx/import/importer_table.h"
#include "tensor/shape.h"

namespace tenrec::ort {
namespace {

class UnblockedFilter : public Recipe {
 public:
  UnblockedFilter(const Tensor& blocked, size_t block) : blocked_(blocked), block_(block) {}
  Tensor compute() const override { return unblocked(blocked_, block_); }

 private:
  Tensor blocked_;
  size_t block_;
};

class Unblocking {
 public:
  Unblocking(Graph& graph, int64_t block, int64_t opset)
      : graph_(graph), block_(block), opset_(opset), is_unblocked_(graph.value_id_limit()) {}

  void run() {
    const std::vector<bool> is_blocked = blocked_values(graph_);
    for (Node& node : graph_.nodes()) {
      if (node.domain == kBlockedDomain && std::ranges::contains(kBlockedOperators, node.op)) {
        rewrite(node);
      } else if (node.domain.empty() && node.is("Reshape") && is_blocked[required_input(node, 0).id()]) {
        // These show the blocks as a fifth axis to an operator that broadcasts, and hide them again.
        become(node, "Identity", {node.input(0)});
      }
    }
  }

 private:
  void rewrite(Node& node) {
    Value& input = required_input(node, 0);
    if (node.is("ReorderInput")) return enter(node, input);
    if (node.is("ReorderOutput")) return leave(node, input);
    if (node.is("Conv")) return convolve(node);
    if (node.is("Upsample")) return upsample(node, input);
    node.domain.clear();
    // The blocked pools have these defaults at every opset.
    for (const std::string_view name : {"ceil_mode", "count_include_pad", "storage_order"}) {
      if (!node.attributes.flag(name)) node.attributes.remove(name);
    }
  }

  Value* constant(const Ints& numbers) { return &graph_.add_constant(Tensor::of_ints(numbers)); }

  Value* with_more_channels(Node& node, Value* image, int64_t count) {
    const Ints pads{0, 0, 0, 0, 0, count, 0, 0};
    if (opset_ < 11) return emit_before(node, "Pad", {image}, {{"pads", pads}});
    return emit_before(node, "Pad", {image, constant(pads)});
  }

  Value* first_channels(Node& node, Value* image, int64_t count) {
    if (opset_ < 10)
      return emit_before(node, "Slice", {image}, {{"starts", Ints{0}}, {"ends", Ints{count}}, {"axes", Ints{1}}});
    return emit_before(node, "Slice", {image, constant({0}), constant({count}), constant({1})});
  }

  // What a convolution that reads it expects. Nothing else takes channels that need padding.
  static std::optional<int64_t> channels_wanted_of(const Value& image) {
    for (const Use& use : image.uses()) {
      if (use.node != nullptr && use.slot == 0 && is_blocked_conv(*use.node))
        return checked_multiply(blocked_filter(*use.node).shape()[1], use.node->attributes.integer("group", 1));
    }
    return std::nullopt;
  }

  void enter(Node& node, Value& input) {
    Value* image = &input;
    if (node.attributes.flag("channels_last"))
      image = emit_before(node, "Transpose", {image}, {{"perm", to_channels_first(4)}});
    if (const std::optional<int64_t> channels = channels_entering(node)) {
      if (*channels % block_ != 0) image = with_more_channels(node, image, block_ - *channels % block_);
    } else if (const std::optional<int64_t> wanted = channels_wanted_of(*node.output())) {
      image = first_channels(node, with_more_channels(node, image, block_), *wanted);
    }
    become(node, "Identity", {image});
  }

  void leave(Node& node, Value& input) {
    const int64_t channels = node.attributes.integer("channels");
    Value* image = channels % block_ == 0 ? &input : first_channels(node, &input, channels);
    if (!node.attributes.flag("channels_last")) return become(node, "Identity", {image});
    become(node, "Transpose", {image}, {{"perm", to_channels_last(4)}});
  }

  void convolve(Node& node) {
    const Tensor blocked = blocked_filter(node);
    const Ints& shape = blocked.shape();
    require(shape[0] % block_ == 0 && (shape[1] < block_ || shape[1] % block_ == 0),
            "the weights of Conv node \"{}\" have shape {}, which is not in blocks of {}", node.name(), shape, block_);
    if (Value& weights = *node.input(1); !is_unblocked_[weights.id()]) {
      const auto recipe = std::make_shared<UnblockedFilter>(blocked, static_cast<size_t>(block_));
      weights.initializer = Tensor::from_recipe(ElementType::Float32, shape, recipe);
      is_unblocked_[weights.id()] = true;
    }
    const bool is_fused = node.attributes.has("activation") || node.input_count() > 3;
    become(node, is_fused ? "FusedConv" : "Conv", node.inputs(), node.attributes, is_fused ? kMicrosoftDomain : "");
  }

  void upsample(Node& node, Value& input) {
    std::vector<float> scales;
    for (const int64_t scale : node.attributes.ints("scales")) scales.push_back(static_cast<float>(scale));
    Attributes attributes{{"mode", node.attributes.string("mode", "nearest")}};
    if (opset_ < 9)
      return become(node, "Upsample", {&input}, attributes.with({{"scales", std::span<const float>(scales)}}));
    Value* factors = &graph_.add_constant(Tensor::of_floats(scales));
    if (opset_ < 11) return become(node, opset_ == 9 ? "Upsample" : "Resize", {&input, factors}, attributes);
    constexpr std::string_view kCoordinates = "coordinate_transformation_mode";
    attributes.set({kCoordinates, node.attributes.string(kCoordinates, "asymmetric")});
    attributes.set({"nearest_mode", "floor"});
    become(node, "Resize", {&input, &graph_.add_constant(Tensor::of_floats({})), factors}, attributes);
  }

  Graph& graph_;
  int64_t block_;
  int64_t opset_;
  std::vector<bool> is_unblocked_;  // By the id of a filter, which layers may share.
};

}  // namespace

void undo_blocked_layout(std::span<Graph* const> graphs, int64_t opset) {
  const auto has_blocks = [](const Graph* graph) {
    return std::any_of(graph->nodes().begin(), graph->nodes().end(),
                       [](const Node& node) { return node.domain == kBlockedDomain; });
  };
  if (std::ranges::none_of(graphs, has_blocks)) return;
  const int64_t block = find_block_size(graphs);
  for (Graph* graph : graphs) Unblocking(*graph, block, opset).run();
}

}  // namespace tenrec::ort
