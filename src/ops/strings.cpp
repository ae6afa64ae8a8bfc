// Operators on the text of strings. All have ONNX's attributes.
#include "tensor/strings.h"

#include <algorithm>

#include "base/key_table.h"
#include "base/regex.h"
#include "base/unicode.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

constexpr size_t kNotFound = std::string_view::npos;

void require_strings(ElementType type) {
  require(type == String || type == Undefined, "it takes strings, not {}", type);
}

std::span<const StringHandle> input_strings(const DynamicContext& context) {
  require_strings(context.input(0).type());
  return context.input(0).span<const StringHandle>();
}

// StringConcat(a, b), which its importer has broadcast to one shape.
void infer_concat(ShapeContext& context) {
  for (const size_t input : {0, 1}) require_strings(context.type(input));
  infer_like_input(context);
}

Step prepare_concat(StepContext& context) {
  return [count = context.output().count()](const Operands& io) {
    std::string joined;
    for (size_t index = 0; index < count; ++index) {
      joined.clear();
      for (const size_t input : {0, 1}) joined += string_of(io.in<StringHandle>(input)[index]);
      io.out<StringHandle>()[index] = intern(joined);
    }
  };
}

struct Patterns : Packed {
  explicit Patterns(std::string_view first) : regex(first) {}

  Regex regex;
  std::unique_ptr<Patterns> rest;
};

void infer_full_match(ShapeContext& context) {
  context.set_type(0, Bool);
  require_strings(context.type(0));
  infer_like_input(context);
}

void pack_full_match(PackContext& context) {
  context.result = std::make_unique<Patterns>(context.attributes.string("pattern"));
}

Step prepare_full_match(StepContext& context) {
  return [regex = &context.packed<Patterns>()->regex, count = context.output().count()](const Operands& io) {
    for (size_t index = 0; index < count; ++index) {
      io.out<bool>()[index] = regex->matches_all_of(string_of(io.in<StringHandle>(0)[index]));
    }
  };
}

// In the order of case_change_action's choices.
enum class Case : uint8_t { Same, Lower, Upper };

struct Normalizer : Packed {
  explicit Normalizer(const Attributes& attributes)
      : output_case(static_cast<Case>(attributes.choice("case_change_action", {"NONE", "LOWER", "UPPER"}))),
        compared_case(attributes.flag("is_case_sensitive") ? Case::Same : Case::Lower),
        stop_words(attributes.strings("stopwords").size()) {
    const std::string_view locale = attributes.string("locale", "");
    is_turkic = locale.starts_with("tr") || locale.starts_with("az");
    for (const std::string& word : attributes.strings("stopwords"))
      stop_words.at(in_case(intern(word), compared_case)) = 0;
  }

  StringHandle in_case(StringHandle string, Case wanted) const {
    if (wanted == Case::Same) return string;
    const std::string_view original = string_of(string);
    std::string changed;
    for (size_t position = 0; position < original.size();) {
      const char32_t character = read_utf8(original, position);
      if (wanted == Case::Lower) {
        append_utf8(changed, is_turkic && character == 'I' ? U'ı' : to_lower(character));
      } else {
        append_utf8(changed, is_turkic && character == 'i' ? U'İ' : to_upper(character));
      }
    }
    return intern(changed);
  }

  Case output_case;
  Case compared_case;
  bool is_turkic = false;
  KeyTable stop_words;
};

void infer_normalizer(ShapeContext& context) {
  require_strings(context.type(0));
  Dims dims = context.dims(0);
  if (!dims.empty()) dims.back() = context.unknown();
  context.set_dims(0, dims);
}

void pack_normalizer(PackContext& context) { context.result = std::make_unique<Normalizer>(context.attributes); }

void evaluate_normalizer(DynamicContext& context) {
  const Normalizer& normalizer = *context.packed<Normalizer>();
  const std::span<const StringHandle> strings = input_strings(context);
  Ints shape = context.input(0).shape();
  require(shape.size() == 1 || (shape.size() == 2 && shape[0] == 1),
          "the input has shape {}, but must be [C] or [1, C]", shape);
  // If nothing is kept, one empty string is.
  const Tensor kept = Tensor::zeros(String, {shape.back() + 1});
  int64_t count = 0;
  for (const StringHandle string : strings) {
    if (normalizer.stop_words.find(normalizer.in_case(string, normalizer.compared_case)) != KeyTable::kAbsent) continue;
    kept.as<StringHandle>()[count++] = normalizer.in_case(string, normalizer.output_case);
  }
  shape.back() = strings.empty() ? 0 : std::max<int64_t>(count, 1);
  context.outputs[0] = kept.reshaped(shape);
}

// StringSplit and Tokenizer add an axis for each string's pieces. StringSplit also gives their number.
void infer_pieces(ShapeContext& context) {
  context.set_type(1, Int64);
  require_strings(context.type(0));
  Dims dims = context.dims(0);
  context.set_dims(1, dims);
  dims.push_back(context.unknown());
  context.set_dims(0, dims);
}

// `cut` appends the handles of one string's pieces.
void cut_strings(DynamicContext& context, std::string_view padding, FunctionRef<void(std::string_view, Ints&)> cut) {
  Ints pieces;
  Ints counts;
  int64_t width = 0;
  for (const StringHandle string : input_strings(context)) {
    const size_t before = pieces.size();
    cut(string_of(string), pieces);
    counts.push_back(pieces.size() - before);
    width = std::max(width, counts.back());
  }
  Ints shape = context.input(0).shape();
  if (context.outputs.size() > 1) context.outputs[1] = Tensor::of_ints(counts).reshaped(shape);
  shape.push_back(width);
  auto* cell = context.allocate(0, String, shape).as<StringHandle>();
  const StringHandle filler = intern(padding);
  const int64_t* piece = pieces.data();
  for (const int64_t count : counts) {
    for (int64_t column = 0; column < width; ++column)
      *cell++ = column < count ? static_cast<StringHandle>(*piece++) : filler;
  }
}

void evaluate_split(DynamicContext& context) {
  constexpr std::string_view kWhitespace = " \t\n\v\f\r";
  const std::string_view delimiter = context.attributes.string("delimiter", "");
  const int64_t most_splits = context.attributes.integer("maxsplit", -1);
  cut_strings(context, "", [&](std::string_view rest, Ints& pieces) {
    if (delimiter.empty()) rest = rest.substr(0, rest.find_last_not_of(kWhitespace) + 1);
    if (delimiter.empty() && rest.empty()) return;
    for (int64_t splits = 0;; ++splits) {
      if (delimiter.empty()) rest.remove_prefix(rest.find_first_not_of(kWhitespace));
      const size_t end = delimiter.empty() ? rest.find_first_of(kWhitespace) : rest.find(delimiter);
      if (end == kNotFound || splits == most_splits) return pieces.push_back(intern(rest));
      pieces.push_back(intern(rest.substr(0, end)));
      rest.remove_prefix(end + delimiter.size());
    }
  });
}

// Tokenizer has either the pattern of a token, `tokenexp`, or `separators`, which are applied one after another.
void pack_tokenizer(PackContext& context) {
  const std::span<const std::string> separators = context.attributes.strings("separators");
  auto first = std::make_unique<Patterns>(separators.empty() ? context.attributes.string("tokenexp") : separators[0]);
  Patterns* last = first.get();
  for (size_t index = 1; index < separators.size(); ++index, last = last->rest.get()) {
    last->rest = std::make_unique<Patterns>(separators[index]);
  }
  context.result = std::move(first);
}

struct Tokenizer {
  bool is_long_enough(std::string_view token) const {
    return static_cast<int64_t>(count_characters(token)) >= shortest;
  }

  void find_tokens(const Regex& token, std::string_view string) const {
    for (size_t position = 0; position < string.size();) {
      const std::optional<Regex::Match> match = token.find(string, position);
      if (!match || match->begin == string.size()) return;
      const std::string_view found = string.substr(match->begin, match->end - match->begin);
      if (is_long_enough(found)) {
        tokens.push_back(intern(found));
        position = match->end;
      } else {
        position = match->begin;
        read_utf8(string, position);
      }
    }
  }

  // As in ONNX Runtime, an empty match takes the next character for the separator.
  void separate(const Patterns* separators, std::string_view string) const {
    if (!is_long_enough(string)) return;
    if (separators == nullptr) return tokens.push_back(intern(string));
    for (size_t position = 0; position < string.size();) {
      const Regex::Match match =
          separators->regex.find(string, position).value_or(Regex::Match{string.size(), string.size()});
      separate(separators->rest.get(), string.substr(position, match.begin - position));
      position = match.end;
      if (match.begin == match.end && position < string.size()) read_utf8(string, position);
    }
  }

  int64_t shortest;
  Ints& tokens;
};

void evaluate_tokenizer(DynamicContext& context) {
  const Attributes& attributes = context.attributes;
  const Patterns* patterns = context.packed<Patterns>();
  const bool marks = attributes.flag("mark");
  cut_strings(context, attributes.string("pad_value"), [&](std::string_view string, Ints& tokens) {
    const Tokenizer tokenizer{attributes.integer("mincharnum"), tokens};
    if (marks) tokens.push_back(intern("\x02"));
    attributes.has("tokenexp") ? tokenizer.find_tokens(patterns->regex, string) : tokenizer.separate(patterns, string);
    if (marks) tokens.push_back(intern("\x03"));
  });
  // Where no string has a token, there are no marks either.
  Ints shape = context.outputs[0].shape();
  if (!marks || shape.back() != 2) return;
  shape.back() = 0;
  context.allocate(0, String, shape);
}

constexpr OpDef kOps[] = {
    {.name = "StringConcat", .infer = infer_concat, .prepare = prepare_concat},
    {.name = "RegexFullMatch", .infer = infer_full_match, .pack = pack_full_match, .prepare = prepare_full_match},
    {.name = "StringNormalizer", .infer = infer_normalizer, .pack = pack_normalizer, .evaluate = evaluate_normalizer},
    {.name = "StringSplit", .infer = infer_pieces, .evaluate = evaluate_split},
    {.name = "Tokenizer", .infer = infer_pieces, .pack = pack_tokenizer, .evaluate = evaluate_tokenizer},
};

}  // namespace

std::span<const OpDef> string_ops() { return kOps; }

}  // namespace tenrec
