#include <cmath>

#include "base/limits.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/normalization.h"

namespace tenrec {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

// A parameter may be of another float type than `x`. Those that are stored alike need no cast, which would round.
Expr parameter(ImportContext& node, size_t input, Expr x) {
  const Expr value = node.optional_input(input);
  if (value.value == nullptr || storage_type(value->element()) == storage_type(x->element())) return value;
  return node.cast(value, storage_type(x->element()));
}

// Input 0, with its spatial axes joined into one if it isn't known how many there are.
Expr ranked_input(ImportContext& node) {
  const Expr x = node.input(0);
  return x->has_rank() ? x : node.regroup(x, {1, 1, -1}, {0, 1, -1});
}

void set_ranked_output(ImportContext& node, Expr y) {
  node.set_output(0, node.input(0)->has_rank() ? y : reshape_like(y, node.input(0)));
}

// Lines a parameter up with axis 1 of `x`.
Expr along_channels(Expr values, Expr x) {
  return with_trailing_axes(values, static_cast<int64_t>(x->rank()) - 1 - static_cast<int64_t>(values->rank()));
}

Expr mean_square(Expr x, const Ints& axes) { return reduce("ReduceMean", x * x, axes); }

struct RowNorm {
  bool centred;
  int64_t axis;
  float epsilon;

  // Counted from the end, which needs no rank if `axis` is too.
  Ints axes(Expr x) const {
    int64_t first = axis;
    if (axis >= 0 || x->has_rank()) first = -static_cast<int64_t>(x->rank() - normalize_axis(axis, x->rank()));
    require(first >= -int64_t{kMaxRank}, "axis {} is out of range", axis);
    Ints result;
    for (int64_t next = first; next < 0; ++next) result.push_back(next);
    return result;
  }
  Expr mean(Expr x) const { return reduce("ReduceMean", x, axes(x)); }
  Expr deviations(Expr x) const { return centred ? x - mean(x) : x; }
  Expr spread(Expr deviations) const { return apply("Sqrt", mean_square(deviations, axes(deviations)) + epsilon); }

  // Whether an absent parameter, or one with an element for each of a row's, lets the core operator apply it.
  bool fits(Expr values, Expr x) const {
    if (values.value == nullptr) return true;
    if (!values->has_rank() || (axis >= 0 && !x->has_rank()) || values->rank() != axes(x).size()) return false;
    for (size_t depth = 1; depth <= values->rank(); ++depth) {
      const Dim dim = values->dims()[values->rank() - depth];
      const bool is_equal = x->has_rank() && dim == x->dims()[x->rank() - depth];
      if (!is_equal && !(dim.is_number() && dim != 1)) return false;
    }
    return true;
  }

  // `scale` and `bias` may be absent.
  Expr operator()(Expr x, Expr scale, Expr bias) const {
    const auto core = [&](const Values& inputs) {
      return x.builder->emit(centred ? "LayerNorm" : "RmsNorm", inputs, LayerNorm{.axis = axis, .epsilon = epsilon});
    };
    Expr y;
    if (x->element() == ElementType::Float64) {
      y = deviations(x);
      y = y / spread(y);
    } else if (fits(scale, x) && fits(bias, x)) {
      return centred ? core({x, scale, bias}) : core({x, scale});
    } else {
      y = core({x});
    }
    if (scale.value != nullptr) y = y * scale;
    return bias.value == nullptr ? y : y + bias;
  }

  // Outputs 1 and 2 of the operators that have them: the mean, and the reciprocal of the standard deviation.
  void set_statistics(ImportContext& node, Expr x, ElementType type) const {
    if (node.wants(1)) node.set_output(1, node.cast(mean(x), type));
    if (node.wants(2)) node.set_output(2, node.cast(1 / spread(deviations(x)), type));
  }
};

RowNorm read_row_norm(const ImportContext& node, bool centred) {
  node.ignore({"stash_type"});  // Statistics are never narrower than float32 here.
  return {centred, node.attributes.integer("axis", -1), node.attributes.real("epsilon", kDefaultEpsilon)};
}

void import_layer_norm(ImportContext& node) {
  const RowNorm norm = read_row_norm(node, true);
  const Expr x = node.input(0);
  node.set_output(0, norm(x, parameter(node, 1, x), parameter(node, 2, x)));
  norm.set_statistics(node, x, node.attributes.element_type("stash_type", ElementType::Float32));
}

void import_rms_norm(ImportContext& node) {
  const Expr x = node.input(0);
  node.set_output(0, node.cast(read_row_norm(node, false)(x, parameter(node, 1, x), {}), node.input(1)->element()));
}

// The simplified form is RMS normalisation, and has no input for the bias that comes after it.
void expand_skip_layer_norm(ImportContext& node) {
  const RowNorm norm{node.op == "SkipLayerNormalization", -1, node.attributes.real("epsilon", 1e-12F)};
  const size_t early_bias = norm.centred ? 4 : 3;
  Expr sum = node.input(0) + node.input(1);
  if (node.has_input(early_bias)) sum = sum + node.input(early_bias);
  node.set_output(0, norm(sum, parameter(node, 2, sum), norm.centred ? parameter(node, 3, sum) : Expr{}));
  norm.set_statistics(node, sum, ElementType::Float32);
  node.set_output(3, sum);
}

void expand_batch_norm(ImportContext& node) {
  node.ignore({"is_test", "spatial", "momentum"});  // The parameters' shapes say whether they are spatial.
  const Expr x = ranked_input(node);
  require(node.inputs().size() == 5, "it takes five inputs, not {}", node.input_count());
  Expr mean = parameter(node, 3, x);
  Expr variance = parameter(node, 4, x);

  // Before opset 14, listing the statistics is what asks for training.
  const bool lists_more = node.lists(1) || node.lists(2) || node.lists(3) || node.lists(4);
  if (node.attributes.flag("training_mode", node.version < 14 && lists_more)) {
    Ints axes = axis_range(std::min(1 + mean->rank(), x->rank()), x->rank());
    axes.insert(0, 0);
    const Expr centre = reduce("ReduceMean", x, axes);
    const Expr measured[] = {node.squeeze(centre, axes), node.squeeze(mean_square(x - centre, axes), axes)};
    const double momentum = node.attributes.real("momentum", 0.9F);
    for (size_t index = 0; index < 2; ++index) {
      const Expr running = (index == 0 ? mean : variance) * momentum + measured[index] * (1 - momentum);
      node.set_output(1 + index, node.cast(running, node.input(3)->element()));
      node.set_output(3 + index, measured[index]);
    }
    mean = measured[0];
    variance = measured[1];
  }
  const Expr factor =
      parameter(node, 1, x) / apply("Sqrt", variance + node.attributes.real("epsilon", kDefaultEpsilon));
  set_ranked_output(node, x * along_channels(factor, x) + along_channels(parameter(node, 2, x) - mean * factor, x));
}

// Without `groups`, each channel is a group of its own.
void normalize_groups(ImportContext& node, Expr scale, Expr bias, std::optional<int64_t> groups) {
  const Expr x = ranked_input(node);
  const size_t rank = x->rank();
  const float epsilon = node.attributes.real("epsilon", kDefaultEpsilon);
  // PyTorch spells group normalisation as instance normalisation of a reshaped tensor, whose groups are plain rows.
  const bool is_rows = !groups && rank == 3 && produced_by(x, "Reshape") != nullptr;
  if (is_rows || x->element() == ElementType::Float64) {
    const RowNorm norm{true, 2, epsilon};
    const Expr y =
        is_rows ? norm(x, {}, {})
                : reshape_like(norm(node.regroup(x, {1, groups.value_or(1), -1}, {0, groups ? -1 : 1, -1}), {}, {}), x);
    return set_ranked_output(node, y * along_channels(scale, x) + along_channels(bias, x));
  }
  const Expr y = node.emit("GroupNorm", {node.transpose(x, to_channels_last(rank)), scale, bias},
                           GroupNorm{.groups = groups, .epsilon = epsilon});
  set_ranked_output(node, node.transpose(y, to_channels_first(rank)));
}

void import_instance_norm(ImportContext& node) { normalize_groups(node, node.input(1), node.input(2), std::nullopt); }

void import_group_norm(ImportContext& node) {
  node.ignore({"stash_type"});
  const int64_t groups = node.attributes.integer("num_groups");
  require(groups > 0, "attribute \"num_groups\" must be positive");
  if (node.version >= 21) return normalize_groups(node, node.input(1), node.input(2), groups);
  // Until then, the scale and the bias had an element for each group.
  const Expr channels = node.size_of(node.input(0), 1);
  const Expr sources = node.iota(channels) * node.size_of(node.input(1), 0) / channels;
  normalize_groups(node, node.gather(node.input(1), sources), node.gather(node.input(2), sources), groups);
}

void expand_lp_norm(ImportContext& node) {
  const Expr x = node.input(0);
  const Ints axes{node.attributes.integer("axis", -1)};
  const int64_t p = node.attributes.integer("p", 2);
  require(p == 1 || p == 2, "attribute \"p\" must be 1 or 2, not {}", p);
  const Expr norm =
      p == 1 ? reduce("ReduceSum", apply("Abs", x), axes) : apply("Sqrt", reduce("ReduceSum", x * x, axes));
  node.set_output(0, x / where(apply("Equal", norm, 0), number_like(x, INFINITY), norm));
}

void expand_mean_variance_norm(ImportContext& node) {
  const Expr x = node.input(0);
  const Ints axes = node.attributes.has("axes") ? node.attributes.ints("axes") : Ints{0, 2, 3};
  const Expr deviations = x - reduce("ReduceMean", x, axes);
  node.set_output(0,
                  deviations / (apply("Sqrt", mean_square(deviations, axes)) + node.attributes.real("epsilon", 1e-9F)));
}

// The window along the channels is an average pool, to which they are the first spatial axis.
void expand_lrn(ImportContext& node) {
  const Expr x = ranked_input(node);
  const int64_t size = node.attributes.integer("size");
  require(size > 0 && x->rank() >= 2, "it needs channels and a positive size");
  const Expr squares = node.unsqueeze(x * x, x->rank() == 2 ? Ints{2} : Ints{});
  const size_t rank = squares->rank();
  Ints window(rank - 2, 1);
  Ints pads(2 * window.size(), 0);
  window[0] = size;
  pads[0] = (size - 1) / 2;
  pads[window.size()] = size / 2;
  const Expr pooled = node.onnx("AveragePool", {node.transpose(squares, to_channels_first(rank))},
                                {{"kernel_shape", window}, {"pads", pads}, {"count_include_pad", 1}});
  const Expr mean = node.squeeze(node.transpose(pooled, to_channels_last(rank)), x->rank() == 2 ? Ints{2} : Ints{});
  const Expr base = mean * node.attributes.real("alpha", 1e-4F) + node.attributes.real("bias", 1);
  set_ranked_output(node, x / apply("Pow", base, node.attributes.real("beta", 0.75F)));
}

constexpr Importer kImporters[] = {
    {"BatchNormalization", 1, expand_batch_norm},
    {"InstanceNormalization", 1, import_instance_norm},
    {"GroupNormalization", 18, import_group_norm},
    {"LayerNormalization", 1, import_layer_norm},  // ONNX Runtime's optimiser wrote it long before opset 17.
    {"RMSNormalization", 23, import_rms_norm},
    {"SimplifiedLayerNormalization", 1, import_rms_norm},
    {"LpNormalization", 1, expand_lp_norm},
    {"MeanVarianceNormalization", 9, expand_mean_variance_norm},
    {"LRN", 1, expand_lrn},
    {"SkipLayerNormalization", 1, expand_skip_layer_norm, kMicrosoftDomain},
    {"SkipSimplifiedLayerNormalization", 1, expand_skip_layer_norm, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> normalization_importers() { return kImporters; }

}  // namespace tenrec
