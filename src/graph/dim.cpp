#include "graph/dim.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "base/checked.h"
#include "base/error.h"

namespace tenrec {
namespace {

// Past these, an expression becomes unknown: nothing would be proved from it, and it could grow without bound.
constexpr size_t kMaxDegree = 6;
constexpr size_t kMaxTerms = 12;
constexpr size_t kMaxPrintedLength = 160;

// What a polynomial is in: a symbol, or a function that it can't express.
struct Atom {
  std::string text;
  bool nonnegative;
  bool is_named;
  Dims broadcast_of{};  // Empty unless it is these, broadcast together.
};

struct Term {
  int64_t coefficient;
  std::array<uint32_t, kMaxDegree> atoms;  // Descending, and 0 for none. The constant term has no atoms.
};
using Terms = SmallVector<Term, 4>;

struct Tables {
  std::vector<Atom> atoms{1};
  std::vector<Terms> polynomials{1};
  std::unordered_map<std::string, size_t> atom_numbers;
  std::unordered_map<std::string, size_t> polynomial_numbers;
  size_t unknown_count = 0;
};
Tables tables;

int64_t floor_quotient(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

void add_term(Terms& terms, const Term& term) {
  size_t index = 0;
  while (index < terms.size() && terms[index].atoms < term.atoms) ++index;
  if (index == terms.size() || terms[index].atoms != term.atoms) terms.insert(index, {0, term.atoms});
  terms[index].coefficient = checked_add(terms[index].coefficient, term.coefficient);
  if (terms[index].coefficient == 0) terms.erase(index);
}

bool multiply_term(Term& term, const Term& factor) {
  term.coefficient = checked_multiply(term.coefficient, factor.coefficient);
  for (uint32_t atom : factor.atoms) {
    for (uint32_t& held : term.atoms) {
      if (held < atom) std::swap(held, atom);
    }
    if (atom != 0) return false;
  }
  return true;
}

// Leaves `term` as it was unless the division is exact.
bool divide_term(Term& term, const Term& divisor) {
  if (term.coefficient % divisor.coefficient != 0) return false;
  Term quotient{term.coefficient / divisor.coefficient, {}};
  size_t cancelled = 0;
  size_t kept = 0;
  for (const uint32_t atom : term.atoms) {
    if (atom != 0 && atom == divisor.atoms[cancelled]) {
      ++cancelled;
    } else {
      quotient.atoms[kept++] = atom;
    }
  }
  if (cancelled < kMaxDegree && divisor.atoms[cancelled] != 0) return false;
  term = quotient;
  return true;
}

}  // namespace

struct DimAlgebra {
  static Terms terms_of(Dim dim) {
    Terms terms = tables.polynomials[dim.polynomial_];
    add_term(terms, {dim.number_, {}});
    return terms;
  }

  static Dim from_terms(Terms terms) {
    if (terms.size() > kMaxTerms) return Dim::unknown_integer();
    Dim dim;
    if (!terms.empty() && terms[0].atoms[0] == 0) {
      dim.number_ = terms[0].coefficient;
      terms.erase(0);
    }
    if (terms.empty()) return dim;
    const std::string key(reinterpret_cast<const char*>(terms.data()), terms.size() * sizeof(Term));
    size_t& number = tables.polynomial_numbers[key];
    if (number == 0) {
      tables.polynomials.push_back(terms);
      number = tables.polynomials.size() - 1;
    }
    dim.polynomial_ = static_cast<uint32_t>(number);
    return dim;
  }

  // An empty key makes an atom unlike any other.
  static Dim from_atom(const std::string& key, Atom atom) {
    size_t unique = 0;
    size_t& number = key.empty() ? unique : tables.atom_numbers[key];
    if (number == 0) {
      if (atom.text.size() > kMaxPrintedLength && key[0] != '$') atom.is_named = false;
      if (atom.text.size() > kMaxPrintedLength && !atom.is_named) atom.text = "?";
      tables.unknown_count += key.empty() ? 1 : 0;
      tables.atoms.push_back(std::move(atom));
      number = tables.atoms.size() - 1;
    }
    return from_terms({{1, {static_cast<uint32_t>(number)}}});
  }

  static std::string key_of(const char* function, const Dims& operands) {
    std::string key = function;
    for (const Dim operand : operands) key += text(" {}+{}", operand.polynomial_, operand.number_);
    return key;
  }

  static bool precedes(Dim a, Dim b) {
    return a.polynomial_ != b.polynomial_ ? a.polynomial_ < b.polynomial_ : a.number_ < b.number_;
  }

  static Dim symmetric_function(const char* name, Dim a, Dim b, bool nonnegative) {
    if (precedes(a, b)) std::swap(a, b);
    return from_atom(key_of(name, {a, b}), {text("{}({}, {})", name, a, b), nonnegative, a.is_named() && b.is_named()});
  }

  static const Atom* lone_atom(Dim dim) {
    const Terms terms = terms_of(dim);
    const bool is_lone = !dim.is_number() && terms.size() == 1 && terms[0].coefficient == 1 && terms[0].atoms[1] == 0;
    return is_lone ? &tables.atoms[terms[0].atoms[0]] : nullptr;
  }

  static Dims broadcast_operands(Dim dim) {
    const Atom* atom = lone_atom(dim);
    return atom == nullptr || atom->broadcast_of.empty() ? Dims{dim} : atom->broadcast_of;
  }

  // The operands are a set, so that broadcasting with the same dimension in every layer gives one result.
  static Dim broadcast_symbols(Dim a, Dim b) {
    Dims operands = broadcast_operands(a);
    for (const Dim operand : broadcast_operands(b)) {
      if (operands.contains(operand)) continue;
      operands.insert(std::lower_bound(operands.begin(), operands.end(), operand, precedes) - operands.begin(),
                      operand);
    }
    if (operands.size() > kMaxTerms) return Dim::unknown();
    const bool share_name = a.reads_like(b);
    return from_atom(key_of("broadcast", operands),
                     {share_name ? text("{}", a) : "?", true, share_name && a.is_named(), operands});
  }
};

Dim Dim::symbol(std::string_view name) {
  return DimAlgebra::from_atom(text("${}", name), {std::string(name), true, true});
}

Dim Dim::unknown(std::string_view name) {
  return DimAlgebra::from_atom("", {std::string(name.empty() ? "?" : name), true, !name.empty()});
}

Dim Dim::unknown_integer() { return DimAlgebra::from_atom("", {"?", false, false}); }

size_t count_unknown_dims() { return tables.unknown_count; }

bool Dim::is_named() const {
  for (const Term& term : tables.polynomials[polynomial_]) {
    for (const uint32_t atom : term.atoms) {
      if (atom != 0 && !tables.atoms[atom].is_named) return false;
    }
  }
  return true;
}

bool Dim::reads_like(Dim other) const {
  const auto is_named_alike = [](uint32_t a, uint32_t b) { return tables.atoms[a].text == tables.atoms[b].text; };
  const auto is_alike = [&](const Term& a, const Term& b) {
    return a.coefficient == b.coefficient && std::ranges::equal(a.atoms, b.atoms, is_named_alike);
  };
  return number_ == other.number_ &&
         std::ranges::equal(tables.polynomials[polynomial_], tables.polynomials[other.polynomial_], is_alike);
}

std::string_view Dim::name() const {
  const Atom* atom = DimAlgebra::lone_atom(*this);
  return atom != nullptr && atom->is_named ? atom->text : std::string_view();
}

bool Dim::is_increasing() const {
  for (const Term& term : tables.polynomials[polynomial_]) {
    if (term.coefficient < 0) return false;
    for (const uint32_t atom : term.atoms) {
      if (atom != 0 && !tables.atoms[atom].nonnegative) return false;
    }
  }
  return true;
}

bool Dim::is_nonnegative() const { return number_ >= 0 && is_increasing(); }

Dim operator+(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return checked_add(a.number(), b.number());
  Terms sum = DimAlgebra::terms_of(a);
  for (const Term& term : DimAlgebra::terms_of(b)) add_term(sum, term);
  return DimAlgebra::from_terms(sum);
}

Dim operator-(Dim a, Dim b) { return a + b * -1; }

Dim operator*(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return checked_multiply(a.number(), b.number());
  Terms result;
  for (const Term& factor : DimAlgebra::terms_of(b)) {
    for (Term term : DimAlgebra::terms_of(a)) {
      if (!multiply_term(term, factor)) return Dim::unknown_integer();
      add_term(result, term);
    }
  }
  return DimAlgebra::from_terms(result);
}

Dim floor_divide(Dim a, Dim b) {
  if (b.is_number()) {
    require(b.number() > 0, "a size is divided by {}", b);
    if (a.is_number()) return floor_quotient(a.number(), b.number());
  }
  if (a == b) return 1;
  // What divides exactly comes out of the floor.
  const Terms divisor = DimAlgebra::terms_of(b);
  Terms quotient;
  for (Term term : DimAlgebra::terms_of(a)) {
    if (divisor.size() != 1 || divisor[0].coefficient < 0) break;
    if (b.is_number() && term.atoms[0] == 0) {
      add_term(quotient, {floor_quotient(term.coefficient, b.number()), {}});
    } else if (divide_term(term, divisor[0])) {
      add_term(quotient, term);
    }
  }
  const Dim whole = DimAlgebra::from_terms(quotient);
  const Dim rest = a - whole * b;
  if (rest == 0 || (rest.is_number() && b.is_number())) return whole;
  return whole + DimAlgebra::from_atom(
                     DimAlgebra::key_of("floor", {rest, b}),
                     {text("floor(({}) / {})", rest, b), rest.is_nonnegative(), rest.is_named() && b.is_named()});
}

Dim ceil_divide(Dim a, Dim b) { return floor_divide(a + b - 1, b); }

Dim min(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return std::min(a.number(), b.number());
  if ((b - a).is_nonnegative()) return a;
  if ((a - b).is_nonnegative()) return b;
  return DimAlgebra::symmetric_function("min", a, b, a.is_nonnegative() && b.is_nonnegative());
}

Dim max(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return std::max(a.number(), b.number());
  if ((a - b).is_nonnegative()) return a;
  if ((b - a).is_nonnegative()) return b;
  return DimAlgebra::symmetric_function("max", a, b, a.is_nonnegative() || b.is_nonnegative());
}

std::optional<Dim> broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_number() && b.is_number()) return std::nullopt;
  if (a.is_number() || b.is_number()) return a.is_number() ? a : b;
  return DimAlgebra::broadcast_symbols(a, b);
}

void append_text(std::string& out, Dim dim) {
  if (dim.is_number()) return append_integer(out, dim.number());
  Terms terms = DimAlgebra::terms_of(dim);
  if (terms[0].atoms[0] == 0) std::rotate(terms.begin(), terms.begin() + 1, terms.end());
  for (const Term& term : terms) {
    const bool first = &term == terms.begin();
    std::string factors = std::to_string(term.coefficient).substr(term.coefficient < 0 ? 1 : 0);
    if (factors == "1" && term.atoms[0] != 0) factors.clear();
    for (size_t index = kMaxDegree; index-- > 0;) {
      if (term.atoms[index] != 0)
        factors += text(factors.empty() ? "{}" : " * {}", tables.atoms[term.atoms[index]].text);
    }
    if (term.coefficient < 0) out += first ? "-" : " - ";
    if (term.coefficient > 0 && !first) out += " + ";
    out += factors;
  }
}

Dims to_dims(std::span<const int64_t> shape) {
  Dims dims;
  for (const int64_t size : shape) dims.push_back(size);
  return dims;
}

std::optional<Ints> to_numbers(std::span<const Dim> dims) {
  Ints numbers;
  for (const Dim dim : dims) {
    if (!dim.is_number()) return std::nullopt;
    numbers.push_back(dim.number());
  }
  return numbers;
}

Dims unknown_dims(size_t rank) {
  Dims dims(rank);
  for (Dim& dim : dims) dim = Dim::unknown();
  return dims;
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim dim : dims) result = result * dim;
  return result;
}

bool conflicts(const Dims& a, const Dims& b) {
  return !std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Dim x, Dim y) { return !conflicts(x, y); });
}

Dims broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const std::optional<Dim> dim = broadcast(a[a.size() - back], b[b.size() - back]);
    if (!dim) fail(ErrorCode::InvalidModel, "the shapes {} and {} can't be broadcast together", a, b);
    result[result.size() - back] = *dim;
  }
  return result;
}

void append_text(std::string& out, const Dims& dims) { append_list(out, dims); }

}  // namespace tenrec
