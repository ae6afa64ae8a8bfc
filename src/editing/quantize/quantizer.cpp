#include "editing/quantize/quantizer.h"

#include <algorithm>
#include <cmath>

#include "editing/opsets/opset_conversion.h"
#include "editing/quantize/precision_choice.h"
#include "editing/quantize/stored_layer.h"

namespace tenrec {
namespace {

using enum Precision;

// A bias is counted in the product of two scales. With at most this many of those, it leaves the sums room.
constexpr float kLargestBias = 1 << 23;

// One pass over a model whose opset will do. All weights are rounded before any node changes, since one layer's may be
// computed from another's.
class Quantizer {
 public:
  Quantizer(Transaction& edit, const QuantizeOptions& options)
      : edit_(edit), options_(options), fixed_(edit.document), activations_(edit, fixed_) {
    layers_ = find_layers(edit.document, fixed_);
    merge_copies(layers_, fixed_);
    choices_ = choose_precisions(layers_, options);
  }

  void refuse_unknown_overrides() const {
    std::unordered_map<std::string, Precision> unknown = options_.overrides;
    for (const Layer& layer : layers_) {
      for (const Value* copy : layer.copies) unknown.erase(copy->name());
    }
    if (unknown.empty()) return;
    fail(ErrorCode::InvalidInput, "option \"overrides\" names \"{}\", which is no layer. A report lists them",
         unknown.begin()->first);
  }

  int64_t opset_needed() const {
    int64_t opset = 0;
    for (const Choice& choice : choices_) opset = std::max(opset, opset_for(choice.precision));
    return opset;
  }

  std::vector<LayerReport> run() {
    std::vector<Rounded> rounded;
    std::vector<LayerReport> reports;
    for (size_t index = 0; index < layers_.size(); ++index) {
      const Layer& layer = layers_[index];
      Choice& choice = choices_[index];
      rounded.push_back(round(layer, choice));
      reports.push_back({layer.weights->name(), layer.readers[0].node->op, choice.precision, choice.reason, layer.count,
                         layer.bytes, bytes_with(layer, choice.precision, options_.block_size)});
    }
    rewrite(rounded);
    activations_.finish();
    for (const auto [scope, value] : replaced_) remove_if_unread(edit_, *scope, *value);
    return reports;
  }

 private:
  // How one reader gets integer activations, if it does.
  struct Product {
    bool is_integer = false;
    const Observation* input = nullptr;
    Tensor bias{};
  };

  struct Rounded {
    RoundedWeights weights;
    std::vector<Product> products;  // By reader.
  };

  struct Replaced {
    Scope* scope;
    Value* value;
  };

  const Observation* observation_of(const Reader& reader) const {
    const auto found =
        reader.is_product() ? options_.calibration.find(reader.input_name()) : options_.calibration.end();
    return found == options_.calibration.end() ? nullptr : &found->second;
  }

  Product plan_product(const Layer& layer, const Reader& reader, Precision precision) const {
    if (!multiplies_integers(layer, reader, precision, options_)) return {};
    Product product{.is_integer = true, .input = observation_of(reader)};
    if (precision != Static || reader.node->input(2) == nullptr) return product;
    const Tensor bias = fixed_.elements(*reader.scope, *reader.node->input(2));
    const bool fits = bias.type() == ElementType::Float32 && bias.rank() == 1 && bias.count() == layer.channels();
    if (fits && std::isfinite(largest_magnitude(bias))) product.bias = bias.loaded();
    return product;
  }

  // Bytes that meet bytes are unsigned, since x86's instruction for unsigned times signed saturates, and runtimes use
  // it.
  RoundedWeights round_for_products(const Layer& layer, const Tensor& floats, std::span<const Product> products) const {
    std::vector<float> least_scales(layer.channels());
    for (const Product& product : products) {
      for (size_t channel = 0; !product.bias.is_none() && channel < least_scales.size(); ++channel) {
        const float least = std::abs(product.bias.as<float>()[channel]) / scale_for(*product.input) / kLargestBias;
        if (std::isfinite(least)) least_scales[channel] = std::max(least_scales[channel], least);
      }
    }
    return round_to_bytes(floats, layer.axis, ElementType::Uint8, least_scales);
  }

  std::span<const float> importance_for(const Layer& layer) const {
    for (const Reader& reader : layer.readers) {
      if (const Observation* observation = observation_of(reader)) return observation->mean_squares;
    }
    return {};
  }

  // It takes the choice back for weights that can't be rounded.
  Rounded round(const Layer& layer, Choice& choice) const {
    if (choice.precision == Original) return {};
    const Tensor floats = fixed_.elements(*layer.scope, *layer.weights);
    const float peak = largest_magnitude(floats);
    if (!std::isfinite(peak)) {
      choice = {Original, "it has infinities or NaNs"};
    } else if (choice.precision == Float16 && !suits_float16(peak)) {
      choice = {Original, "it is outside the range of float16"};
    }
    Rounded rounded;
    for (const Reader& reader : layer.readers)
      rounded.products.push_back(plan_product(layer, reader, choice.precision));
    switch (choice.precision) {
      case Original: break;
      case Float16: rounded.weights.codes = round_to_float16(floats); break;
      case Int8: rounded.weights = round_to_bytes(floats, layer.axis, ElementType::Int8, {}); break;
      case Int4:
        rounded.weights = round_to_nibbles(floats, layer.axis, options_.block_size, importance_for(layer));
        break;
      case Dynamic:
      case Static: rounded.weights = round_for_products(layer, floats, rounded.products);
    }
    return rounded;
  }

  // A node may read two layers, so all that only get other inputs do so before any node becomes another.
  void rewrite(const std::vector<Rounded>& rounded) {
    std::vector<std::unique_ptr<StoredLayer>> stored(layers_.size());
    for (const bool changes_nodes : {false, true}) {
      for (size_t index = 0; index < layers_.size(); ++index) {
        const Layer& layer = layers_[index];
        const Precision precision = choices_[index].precision;
        if (precision == Original) continue;
        if (!changes_nodes) stored[index] = std::make_unique<StoredLayer>(edit_, layer, rounded[index].weights);
        for (size_t place = 0; place < layer.readers.size(); ++place) {
          const Reader& reader = layer.readers[place];
          const Product& product = rounded[index].products[place];
          const bool reads_codes =
              precision == Int4 || product.is_integer || (reader.role == Role::Table && precision != Float16);
          if (reads_codes != changes_nodes) continue;
          replaced_.push_back({reader.scope, reader.node->input(reader.slot)});
          reads_codes ? give_codes(*stored[index], reader, precision, product) : stored[index]->give_floats(reader);
        }
      }
    }
  }

  void give_codes(StoredLayer& weights, const Reader& reader, Precision precision, const Product& product) {
    if (reader.role == Role::Table) {
      precision == Int4 ? weights.gather_nibbles(reader) : weights.gather_bytes(reader);
    } else if (precision == Int4) {
      weights.multiply_nibbles(reader);
    } else if (precision == Dynamic) {
      weights.multiply_dynamically(reader, activations_.quantized_dynamically(reader));
    } else {
      if (!product.bias.is_none()) replaced_.push_back({reader.scope, reader.node->input(2)});
      Value& input = activations_.rounded(*reader.scope, *reader.node->input(0), *product.input);
      weights.multiply_statically(reader, input, scale_for(*product.input), product.bias);
    }
  }

  Transaction& edit_;
  const QuantizeOptions& options_;
  const FixedValues fixed_;
  Activations activations_;
  std::vector<Layer> layers_;
  std::vector<Choice> choices_;
  SmallVector<Replaced> replaced_;
};

}  // namespace

std::vector<LayerReport> quantize(Document& document, const QuantizeOptions& options) {
  std::vector<LayerReport> reports;
  Transaction::run(document, [&](Transaction& edit) {
    std::optional<Quantizer> quantizer(std::in_place, edit, options);
    quantizer->refuse_unknown_overrides();
    if (const int64_t opset = quantizer->opset_needed(); opset > document.opset({})) {
      convert_opset(edit, opset);
      quantizer.emplace(edit, options);
    }
    reports = quantizer->run();
  });
  return reports;
}

void add_observers(Document& document) {
  Transaction::run(document, [&](Transaction& edit) {
    std::unordered_map<const Value*, Value*> observed;
    for (const Layer& layer : find_layers(document, FixedValues(document))) {
      for (const Reader& reader : layer.readers) {
        if (!reader.is_product()) continue;
        Value& input = *reader.node->input(0);
        Value*& output = observed[&input];
        if (output == nullptr) {
          output = Splice::after(edit, *reader.scope, input)
                       .add({"Observe", {&input}, {{"value", std::string_view(reader.input_name())}}, kObserverDomain},
                            "observed");
          output->type = input.type;
        }
        edit.relink(*reader.node, 0, output);
      }
    }
  });
}

}  // namespace tenrec
