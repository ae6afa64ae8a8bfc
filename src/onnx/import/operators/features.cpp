#include <cmath>

#include "base/checked.h"
#include "graph/shape_context.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/tabular.h"
#include "tensor/strings.h"

// The operators of ai.onnx.ml that prepare features, encode labels and handle maps.
namespace tenrec {
namespace {

using enum ElementType;

// One value for all features, or one for each, in the type of `x`.
Expr per_feature(ImportContext& node, Expr x, std::initializer_list<std::string_view> names) {
  const Tensor list = required_list(node, names);
  const bool is_shared = list.count() == 1;
  if (!is_shared && x->has_rank()) {
    unify(x->rank() == 0 ? 1 : x->dims().back(), list.shape()[0], "the numbers of features and of values for them");
  }
  return node.cast(node.constant(is_shared ? list.reshaped({}) : list), x->element());
}

void import_scaler(ImportContext& node) {
  Expr x = node.input(0);
  if (x->element() != Float64) x = node.cast(x, Float32);
  if (!node.attributes.floats("offset").empty()) x = x - per_feature(node, x, {"offset"});
  if (!node.attributes.floats("scale").empty()) x = x * per_feature(node, x, {"scale"});
  node.set_output(0, node.cast(x, Float32));
}

void import_normalizer(ImportContext& node) {
  enum Norm : uint8_t { kMax, kL1, kL2 };
  const size_t norm = node.attributes.choice("norm", {"MAX", "L1", "L2"});
  const Expr x = node.cast(node.input(0), Float32);
  const Expr terms = norm == kMax ? x : norm == kL1 ? apply("Abs", x) : x * x;
  Expr divisor = reduce(norm == kMax ? "ReduceMax" : "ReduceSum", terms, {-1});
  if (norm == kL2) divisor = apply("Sqrt", divisor);
  node.set_output(0, x / where(apply("Equal", divisor, 0), number_like(x, 1), divisor));
}

void import_imputer(ImportContext& node) {
  const Expr x = node.input(0);
  const float real = node.attributes.real("replaced_value_float", 0);
  const Expr integer = node.integer(node.attributes.integer("replaced_value_int64", 0));
  const Expr missing = is_integer(x->element()) ? apply("Equal", node.cast(x, Int64), integer)
                       : std::isnan(real)       ? is_nan(x)
                                                : apply("Equal", x, real);
  node.set_output(0, where(missing, per_feature(node, x, {"imputed_value_floats", "imputed_value_int64s"}), x));
}

void import_binarizer(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr real = is_integer(x->element()) ? node.cast(x, Float64) : x;
  node.set_output(0, node.cast(apply("Greater", real, node.attributes.real("threshold", 0)), x->element()));
}

void import_array_feature_extractor(ImportContext& node) {
  const Expr indices = node.squeeze(node.emit("Flatten", {node.input(1)}, {{"axis", 0}}), {0});
  node.set_output(0, node.gather(at_least_a_row(node.input(0)), indices, -1));
}

// Each input is cut or padded with zeros to its stated width.
void import_feature_vectorizer(ImportContext& node) {
  Values parts = node.inputs();
  const Ints& widths = node.attributes.ints("inputdimensions");
  if (!widths.empty()) require_length("inputdimensions", widths.size(), parts.size());
  for (size_t index = 0; index < parts.size(); ++index) {
    const Expr part = as_table(node.expr(parts[index]));
    parts[index] = part;
    if (widths.empty() || part->dims()[1] == widths[index]) continue;
    const Expr lacking = node.ints({widths[index]}) - node.size_of(part, 1);
    parts[index] = node.onnx("Pad", {part, node.concat({node.ints({0, 0, 0}), lacking})});
  }
  node.set_output(0, node.concat(parts, 1));
}

Expr look_up(ImportContext& node, Value* x, const Tensor& keys, bool required = false) {
  return node.emit("Lookup", {x, node.constant(keys)}, {{"required", required}});
}

Tensor one_string(std::string_view string) {
  const Tensor tensor = Tensor::uninitialized(String, {1});
  *tensor.as<StringHandle>() = intern(string);
  return tensor;
}

// What a key that isn't listed maps to, as a vector of one.
Expr fallback(ImportContext& node, ElementType type) {
  node.ignore({"default_float", "default_int64", "default_string"});
  const Attributes& attributes = node.attributes;
  Tensor value = optional_list(node, {"default_tensor"});
  if (value.is_none()) {
    value = type == String   ? one_string(attributes.string("default_string", "_Unused"))
            : is_float(type) ? Tensor::of_floats({{attributes.real("default_float", -0.0F)}})
                             : Tensor::of_ints({{attributes.integer("default_int64", -1)}});
  }
  require_length("default_tensor", value.count(), 1);
  return node.cast(node.constant(value), type);
}

void encode(ImportContext& node, const Tensor& keys, const Tensor& values) {
  require(keys.count() == values.count(), "it has {} keys, but {} values", keys.count(), values.count());
  const Expr table = node.concat({node.constant(values), fallback(node, values.type())});
  node.set_output(0, node.gather(table, look_up(node, node.input(0), keys)));
}

// The input's type tells the direction.
void encode_either_way(ImportContext& node, const Tensor& strings, const Tensor& integers) {
  node.input(0)->element() == String ? encode(node, strings, integers) : encode(node, integers, strings);
}

Tensor counting(size_t count) { return Tensor::of_ints(axis_range(0, count)); }

void import_label_encoder_1(ImportContext& node) {
  const Tensor classes = Tensor::of_strings(node.attributes.strings("classes_strings"));
  encode_either_way(node, classes, counting(classes.count()));
}

void import_label_encoder(ImportContext& node) {
  encode(node, required_list(node, {"keys_int64s", "keys_floats", "keys_strings", "keys_tensor"}),
         required_list(node, {"values_int64s", "values_floats", "values_strings", "values_tensor"}));
}

void import_category_mapper(ImportContext& node) {
  encode_either_way(node, required_list(node, {"cats_strings"}), required_list(node, {"cats_int64s"}));
}

void import_one_hot_encoder(ImportContext& node) {
  const Expr x = node.input(0);
  const Tensor categories = required_list(node, {"cats_int64s", "cats_strings"});
  const Expr positions =
      look_up(node, x->element() == String ? x : node.cast(x, Int64), categories, !node.attributes.flag("zeros", true));
  const Expr columns = node.cast(node.constant(counting(categories.count())), Int32);
  node.set_output(0, node.cast(apply("Equal", node.unsqueeze(node.cast(positions, Int32), {-1}), columns), Float32));
}

void import_zip_map(ImportContext& node) {
  const Tensor labels = required_list(node, {"classlabels_int64s", "classlabels_strings"});
  node.become("ZipMap", {as_table(node.input(0)), node.constant(labels)});
}

Values map_entries(ImportContext& node, ElementType key) {
  return node.emit_all("MapEntries", {node.input(0)}, {{"key", key}}, 2);
}

// One row with a column for each of `known`, where a key's value goes. Other keys go to a spare column, which is
// dropped.
Expr spread(ImportContext& node, Value* keys, Value* values, const Tensor& known, bool required) {
  const int64_t width = known.shape()[0];
  const Expr blank = node.constant(Tensor::zeros(values->element(), {width + 1}));
  const Expr filled = node.onnx("ScatterElements", {blank, look_up(node, keys, known, required), values});
  return at_least_a_row(node.slice(filled, 0, 0, width));
}

// scikit-learn and ONNX Runtime pass over keys that the vocabulary lacks.
void import_dict_vectorizer(ImportContext& node) {
  const Tensor vocabulary = required_list(node, {"string_vocabulary", "int64_vocabulary"});
  const Values entries = map_entries(node, vocabulary.type());
  node.set_output(0, spread(node, entries[0], entries[1], vocabulary, false));
}

void import_cast_map(ImportContext& node) {
  constexpr ElementType kTypes[] = {Float32, String, Int64};
  const ElementType type = kTypes[node.attributes.choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"})];
  const int64_t width = node.attributes.integer("max_map", 1);
  const Values entries = map_entries(node, Int64);
  const Expr values = node.cast(entries[1], type);
  if (node.attributes.choice("map_form", {"DENSE", "SPARSE"}) == 1) {
    require(width > 0, "max_map is {}, but must be positive", width);
    return node.set_output(0, spread(node, entries[0], values, counting(checked_size(width, 8) / 8), true));
  }
  const Values sorted = node.onnx_all("TopK", {entries[0], node.shape_of(entries[0])}, {{"largest", 0}}, 2);
  node.set_output(0, at_least_a_row(node.gather(values, sorted[1])));
}

constexpr Importer kImporters[] = {
    {"ArrayFeatureExtractor", 1, import_array_feature_extractor, kMlDomain},
    {"Binarizer", 1, import_binarizer, kMlDomain},
    {"CastMap", 1, import_cast_map, kMlDomain},
    {"CategoryMapper", 1, import_category_mapper, kMlDomain},
    {"DictVectorizer", 1, import_dict_vectorizer, kMlDomain},
    {"FeatureVectorizer", 1, import_feature_vectorizer, kMlDomain},
    {"Imputer", 1, import_imputer, kMlDomain},
    {"LabelEncoder", 1, import_label_encoder_1, kMlDomain},
    {"LabelEncoder", 2, import_label_encoder, kMlDomain},
    {"Normalizer", 1, import_normalizer, kMlDomain},
    {"OneHotEncoder", 1, import_one_hot_encoder, kMlDomain},
    {"Scaler", 1, import_scaler, kMlDomain},
    {"ZipMap", 1, import_zip_map, kMlDomain},
};

}  // namespace

std::span<const Importer> feature_importers() { return kImporters; }

}  // namespace tenrec
