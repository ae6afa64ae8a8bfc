#include "editing/quantize/layers.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/checked.h"
#include "editing/captures.h"
#include "editing/quantize/channels.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

// With fewer, the new nodes take what the weights save.
constexpr size_t kFewestWeights = 256;
// Smaller addends are biases, anchors and the like.
constexpr size_t kFewestAddends = 1 << 14;

class LayerFinder {
 public:
  LayerFinder(Document& document, const FixedValues& fixed)
      : document_(document), fixed_(fixed), session_(*document.model) {}

  std::optional<Layer> layer_of(Scope& scope, Value& value) const {
    const ElementType type = value.element();
    if ((type != ElementType::Float32 && type != ElementType::Float16) || !value.has_rank() || value.rank() < 2 ||
        &scope.original(value) != &value)
      return std::nullopt;
    const std::optional<uint64_t> bytes = fixed_.bytes_behind(scope, value);
    const std::optional<Ints> shape = to_numbers(value.dims());
    if (!bytes || !shape || (value.producer() != nullptr && passes_on(*value.producer(), value.rank())))
      return std::nullopt;
    const size_t count = checked_size(*shape);
    Layer layer{&scope, &value, {&value}, type, *shape, count, 0, std::min(*bytes, encoded_size(type, count)), {}};
    if (count < kFewestWeights || !find_readers(layer) || layer.readers[0].role == Role::Other) return std::nullopt;
    if (!has_channels(layer.readers[0].role) && count < kFewestAddends) return std::nullopt;
    return layer;
  }

 private:
  struct View {
    Scope* scope;
    Value* value;
    bool is_transposed;
  };

  static bool passes_on(const Node& node, size_t rank) {
    return node.domain.empty() && node.output() != nullptr && !node.has_control_edges() &&
           (node.is("Identity") || swaps_axes(node, rank));
  }

  // False if there is none, or if the floats must stay since they are an output.
  bool find_readers(Layer& layer) const {
    SmallVector<View> views{{layer.scope, layer.weights, false}};
    SmallVector<uint8_t> transposed;
    for (size_t index = 0; index < views.size(); ++index) {
      const auto [scope, value, is_transposed] = views[index];
      for (const Use& use : value->uses()) {
        if (use.node == nullptr) return false;
        Node& node = *use.node;
        if (use.slot >= capture_slot(node, 0)) {
          for (const Subgraph& subgraph : node.subgraphs) {
            views.push_back({&document_.scope_of(*scope, node, *subgraph.graph),
                             &stand_in(node, *subgraph.graph, use.slot - capture_slot(node, 0)), is_transposed});
          }
        } else if (passes_on(node, layer.shape.size())) {
          views.push_back({scope, node.output(), is_transposed != node.is("Transpose")});
        } else {
          const bool derives = node.output() != nullptr && fixed_.bytes_behind(*scope, *node.output());
          const WeightUse how = derives ? WeightUse{} : use_of_weights(session_, node, use.slot, layer.shape.size());
          layer.readers.push_back({scope, &node, use.slot, how.role, how.axis});
          transposed.push_back(is_transposed ? 1 : 0);
        }
      }
    }
    if (!layer.readers.empty()) agree_on_axis(layer, transposed);
    return !layer.readers.empty();
  }

  // The reader with the most specific role chooses. One that wants another axis gets the weights as floats.
  static void agree_on_axis(Layer& layer, const SmallVector<uint8_t>& transposed) {
    std::vector<Reader>& readers = layer.readers;
    const auto seen_by = [&](size_t reader, size_t axis) { return transposed[reader] != 0 ? 1 - axis : axis; };
    const size_t chooser = std::ranges::max_element(readers, {}, &Reader::role) - readers.begin();
    layer.axis = seen_by(chooser, readers[chooser].axis);
    for (size_t index = 0; index < readers.size(); ++index) {
      const size_t axis = seen_by(index, layer.axis);
      if (std::exchange(readers[index].axis, axis) != axis) readers[index].role = Role::Other;
    }
    std::swap(readers[0], readers[chooser]);
  }

  Document& document_;
  const FixedValues& fixed_;
  ImportSession session_;
};

// Equal for copies, and seldom for others: the sizes, and a few of the elements.
std::string fingerprint(const Layer& layer, const Tensor& elements) {
  constexpr size_t kProbes = 16;
  const Channels channels(elements, layer.axis);
  std::string key = layer.shape.size() == 2 ? text("{} {} {}", layer.type, layer.channels(), layer.depth())
                                            : text("{} {} {}", layer.type, layer.shape, layer.axis);
  for (uint64_t probe = 0; probe < kProbes; ++probe) {
    const size_t position = channels.position(static_cast<size_t>(probe * layer.channels() / kProbes),
                                              static_cast<size_t>(probe * 7 % kProbes * layer.depth() / kProbes));
    key.append(read_run(elements, position, 1).as<char>(), sizeof(float));
  }
  return key;
}

bool are_equal(Channels first, Channels second) {
  for (size_t channel = 0; channel < first.count(); ++channel) {
    if (std::memcmp(first[channel].data(), second[channel].data(), first.depth() * sizeof(float)) != 0) return false;
  }
  return true;
}

}  // namespace

std::vector<Layer> find_layers(Document& document, const FixedValues& fixed) {
  const LayerFinder finder(document, fixed);
  std::vector<Layer> layers;
  for (Scope* scope : all_scopes(document)) {
    for (size_t id = 0; id < scope->graph.value_id_limit(); ++id) {
      Value& value = scope->graph.value_with_id(id);
      if (value.kind() == Value::Kind::Undefined) continue;
      if (std::optional<Layer> layer = finder.layer_of(*scope, value)) layers.push_back(std::move(*layer));
    }
  }
  return layers;
}

void merge_copies(std::vector<Layer>& layers, const FixedValues& fixed) {
  std::unordered_map<std::string, size_t> firsts;
  std::vector<Layer> kept;
  for (Layer& layer : layers) {
    const Tensor elements = fixed.elements(*layer.scope, *layer.weights);
    if (elements.type() != layer.type || elements.shape() != layer.shape) continue;
    const auto [first, is_new] = firsts.try_emplace(fingerprint(layer, elements), kept.size());
    Layer* original = is_new ? nullptr : &kept[first->second];
    if (original == nullptr || has_channels(original->readers[0].role) != has_channels(layer.readers[0].role) ||
        !are_equal({fixed.elements(*original->scope, *original->weights), original->axis}, {elements, layer.axis})) {
      kept.push_back(std::move(layer));
      continue;
    }
    // The branches of an If often cut the same weights from one constant, which the file has once.
    const auto shares_source = [&](const Value* copy) {
      return fixed.source_of(*copy) == fixed.source_of(*layer.weights);
    };
    if (std::ranges::none_of(original->copies, shares_source)) original->bytes += layer.bytes;
    original->copies.push_back(layer.weights);
    for (const Reader& reader : layer.readers) original->readers.push_back(reader);
  }
  layers = std::move(kept);
}

}  // namespace tenrec
