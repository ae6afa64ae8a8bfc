#include <algorithm>

#include "base/limits.h"
#include "graph/shape_context.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

// An axis's label is its letter. Those that an ellipsis stands for are ..., -2, -1, so they align as in broadcasting.
using Labels = Ints;

// A value with a label for each axis.
struct Term {
  Expr value;
  Labels labels;
};

constexpr std::string_view kEllipsis = "...";

// The axes of the ellipsis are `spare` in number.
Labels parse_labels(std::string_view text, int64_t spare) {
  Labels labels;
  for (size_t at = 0; at < text.size(); ++at) {
    if (at == text.find(kEllipsis)) {
      for (int64_t label = -spare; label < 0; ++label) labels.push_back(label);
      at += kEllipsis.size() - 1;
    } else if (text[at] != ' ') {
      require((text[at] | 0x20) >= 'a' && (text[at] | 0x20) <= 'z', "\"{}\" is not a term of an equation", text);
      labels.push_back(text[at]);
    }
  }
  return labels;
}

// Those of `labels` that are, or aren't, among `others`.
Labels filter(const Labels& labels, const Labels& others, bool among) {
  Labels kept;
  for (const int64_t label : labels) {
    if (others.contains(label) == among) kept.push_back(label);
  }
  return kept;
}

Labels joined(Labels first, const Labels& second) {
  first.append(second);
  return first;
}

Ints axes_of(const Term& term, const Labels& labels) {
  Ints axes;
  for (const int64_t label : labels) {
    axes.push_back(std::find(term.labels.begin(), term.labels.end(), label) - term.labels.begin());
  }
  return axes;
}

Expr arranged(const Term& term, const Labels& order) {
  return term.value.builder->transpose(term.value, axes_of(term, order));
}

Expr sizes_of(const Term& term, const Labels& labels) {
  Builder& builder = *term.value.builder;
  return builder.gather(builder.shape_of(term.value), builder.ints(axes_of(term, labels)));
}

Expr count_of(const Term& term, const Labels& labels) {
  Expr count = term.value.builder->ints({1});
  for (const int64_t label : labels) count = count * sizes_of(term, {label});
  return count;
}

// As a batch of matrices.
Expr as_matrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const Expr ordered = arranged(term, joined(joined(batch, rows), columns));
  if (rows.size() == 1 && columns.size() == 1) return ordered;
  return reshape_to(ordered,
                    ordered.builder->concat({sizes_of(term, batch), count_of(term, rows), count_of(term, columns)}));
}

// Leaves one axis for each label. The diagonal of a flattened n by n matrix is every (n + 1)th element.
void take_diagonals(Term& term) {
  const Labels pair{1, 2};  // Neither is a letter.
  for (size_t axis = 0; axis < term.labels.size();) {
    const int64_t label = term.labels[axis];
    const int64_t first = axes_of(term, {label})[0];
    if (first == static_cast<int64_t>(axis)) {
      ++axis;
      continue;
    }
    term.labels[first] = pair[0];
    term.labels[axis] = pair[1];
    Builder& builder = *term.value.builder;
    const Labels others = filter(term.labels, pair, false);
    const Expr size = sizes_of(term, {pair[0]});
    const Expr flat =
        reshape_to(arranged(term, joined(others, pair)), builder.concat({sizes_of(term, others), size * size}));
    term = {builder.gather(flat, builder.iota(size) * (size + 1), -1), joined(others, {label})};
    axis = 0;
  }
}

void sum_all_but(Term& term, const Labels& needed) {
  const Labels summed = filter(term.labels, needed, false);
  if (summed.empty()) return;
  term = {
      term.value.builder->emit("ReduceSum", {term.value}, Reduce{.axes = axes_of(term, summed), .keeps_axes = false}),
      filter(term.labels, needed, true)};
}

// Summed axes are about to be merged, so each is broadcast against its partner, and thereby checked, beforehand.
void match_sizes(Term& term, const Term& other, const Labels& summed) {
  for (const int64_t label : summed) {
    const int64_t axis = axes_of(term, {label})[0];
    const Dim size = term.value->dims()[axis];
    const Dim wanted = other.value->dims()[axes_of(other, {label})[0]];
    if (size == wanted || wanted == 1 || (size.is_number() && size != 1)) continue;
    Builder& builder = *term.value.builder;
    const Expr ones = builder.ints(Ints(term.labels.size() - 1 - axis, 1));
    term.value = apply("Expand", term.value, builder.concat({sizes_of(other, {label}), ones}));
  }
}

Term contract(Term a, Term b, const Labels& needed) {
  sum_all_but(a, joined(needed, b.labels));
  sum_all_but(b, joined(needed, a.labels));
  const Labels shared = filter(a.labels, b.labels, true);
  const Labels batch = filter(shared, needed, true);
  const Labels summed = filter(shared, needed, false);
  const Labels rows = filter(a.labels, shared, false);
  const Labels columns = filter(b.labels, shared, false);
  match_sizes(a, b, summed);
  match_sizes(b, a, summed);
  for (const int64_t label : summed) {
    unify(a.value->dims()[axes_of(a, {label})[0]], b.value->dims()[axes_of(b, {label})[0]],
          "the sizes of a summed axis");
  }
  Expr y = apply(summed.empty() ? "Mul" : "MatMul", as_matrices(a, batch, rows, summed),
                 as_matrices(b, batch, summed, columns));
  if (rows.size() != 1 || columns.size() != 1) {
    Builder& builder = *y.builder;
    y = reshape_to(
        y, builder.concat({builder.slice(builder.shape_of(y), 0, 0, -2), sizes_of(a, rows), sizes_of(b, columns)}));
  }
  return {y, joined(joined(batch, rows), columns)};
}

// Without an arrow, the output has the ellipsis and then, in alphabetical order, the letters that occur once.
Labels implied_output(const Labels& all, int64_t spare) {
  Labels output = parse_labels(kEllipsis, spare);
  for (int64_t letter = 'A'; letter <= 'z'; ++letter) {
    if (filter(all, {letter}, true).size() == 1) output.push_back(letter);
  }
  return output;
}

Term read_term(Expr value, std::string_view text) {
  const int64_t letters = std::ssize(parse_labels(text, 0));
  const int64_t spare = text.contains(kEllipsis) ? static_cast<int64_t>(value->rank()) - letters : 0;
  const Labels labels = parse_labels(text, spare);
  require(value->has_rank() ? value->rank() == labels.size() : labels.size() <= kMaxRank,
          "the term \"{}\" doesn't fit {}", text, value->type);
  // Small integers have no matrix product, and wrap alike in a wider type.
  if (is_integer(value->element()) && element_size(value->element()) < sizeof(int32_t)) {
    value = value.builder->cast(value, ElementType::Int32);
  }
  // This gives a rank to a value that has none.
  return {value.builder->transpose(value, axis_range(0, labels.size())), labels};
}

// Operands are multiplied from left to right, and an axis is summed as soon as nothing later needs it.
void expand_einsum(ImportContext& node) {
  const std::string_view equation = node.attributes.string("equation");
  const size_t arrow = equation.find("->");
  std::string_view rest = equation.substr(0, arrow);
  require(static_cast<size_t>(std::count(rest.begin(), rest.end(), ',')) + 1 == node.input_count(),
          "the equation \"{}\" doesn't have {} terms", equation, node.input_count());
  const auto terms = std::make_unique<Term[]>(node.input_count());
  Labels all;
  for (size_t index = 0; index < node.input_count(); ++index) {
    terms[index] = read_term(node.input(index), rest.substr(0, rest.find(',')));
    rest.remove_prefix(rest.find(',') + 1);
    all.append(terms[index].labels);
    take_diagonals(terms[index]);
  }

  int64_t spare = 0;
  while (all.contains(-spare - 1)) ++spare;
  const Labels output =
      arrow == std::string_view::npos ? implied_output(all, spare) : parse_labels(equation.substr(arrow + 2), spare);
  for (const int64_t label : output) {
    require(all.contains(label) && filter(output, {label}, true).size() == 1,
            "the output of \"{}\" has a letter that is repeated or that no input has", equation);
  }

  Term result = terms[0];
  for (size_t index = 1; index < node.input_count(); ++index) {
    Labels needed = output;
    for (size_t later = index + 1; later < node.input_count(); ++later) needed.append(terms[later].labels);
    result = contract(result, terms[index], needed);
  }
  sum_all_but(result, output);
  node.set_output(0, node.cast(arranged(result, output), node.input(0)->element()));
}

void import_matrix_function(ImportContext& node) { node.set_output(0, apply(node.op, node.input(0))); }

// From each row of A to each row of B. In float64 there are digits enough to multiply out the squares.
void expand_distances(ImportContext& node) {
  const Expr a = of_rank(node.input(0), 2, "A");
  const Expr b = shaped(node.input(1), {nullptr, node.size_of(a, 1)}, "B");
  Expr squares;
  if (is_stored_as_float32(a->element()) && a->element() == b->element()) {
    squares = apply("SquaredDistances", a, b);
  } else {
    const Expr columns = node.transpose(b, {1, 0});
    const Expr lengths = reduce("ReduceSum", a * a, {1}) + reduce("ReduceSum", columns * columns, {0});
    squares = apply("Max", lengths - apply("MatMul", a, columns) * 2, 0);
  }
  const bool is_squared = node.attributes.choice("metric", {"sqeuclidean", "euclidean"}) == 0;
  node.set_output(0, is_squared ? squares : apply("Sqrt", squares));
}

constexpr Importer kImporters[] = {
    {"Einsum", 12, expand_einsum},
    {"Det", 11, import_matrix_function},
    {"Inverse", 1, import_matrix_function, kMicrosoftDomain},
    {"CDist", 1, expand_distances, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> linear_algebra_importers() { return kImporters; }

}  // namespace tenrec
