#include "passes/pattern.h"

#include <cctype>

#include "base/parse_real.h"

namespace tenrec {
namespace {

std::string_view take_word(std::string_view& source) {
  const std::string_view word = source.substr(0, source.find_first_of("(),:"));
  source.remove_prefix(word.size());
  return word;
}

bool take(std::string_view& source, std::string_view prefix) {
  if (!source.starts_with(prefix)) return false;
  source.remove_prefix(prefix.size());
  return true;
}

}  // namespace

const Bindings::Entry* Bindings::find(std::string_view name) const {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Pattern::Pattern(std::string_view source) { parse(source); }

size_t Pattern::parse(std::string_view& source) {
  using enum Term::Kind;
  const size_t index = terms_.size();
  terms_.push_back({});
  Term term;
  if (take(source, "#")) term.kind = Constant;
  if (take(source, "$")) term.kind = Scalar;
  term.name = take_word(source);
  if (std::isdigit(static_cast<unsigned char>(term.name[0])) != 0) {
    term = {.kind = Number, .number = *parse_real(term.name)};
  } else if (take(source, ":")) {
    term.op = take_word(source);
  } else if (source.starts_with('(')) {
    std::swap(term.op, term.name);
  }
  if (take(source, "(")) {
    term.kind = Operator;
    for (size_t previous = 0; !take(source, ")"); take(source, ", ")) {
      const size_t operand = parse(source);
      (previous == 0 ? term.first_operand : terms_[previous].next_sibling) = operand;
      previous = operand;
    }
  }
  terms_[index] = term;
  return index;
}

bool Pattern::fits(const Term& term, const Node& node) {
  return node.is(term.op) || term.op == "*" || (term.op == "Scale" && (node.is("Mul") || node.is("Div")));
}

// Backtracking over a stack of the terms that are still to match.
class Pattern::Search {
 public:
  Search(const Pattern& pattern, FunctionRef<bool(const Bindings&)> accept) : pattern_(pattern), accept_(accept) {}

  struct Goal {
    size_t term;
    Value* value;
    bool is_divisor;
  };
  using Goals = SmallVector<Goal, 8>;

  bool solve(Goals goals) {
    if (goals.empty()) return accept_(bindings_);
    const Goal goal = goals.back();
    goals.pop_back();
    if (goal.value == nullptr) return false;
    const Term& term = pattern_.terms_[goal.term];
    double number = 0;
    if (!admits(term, goal, number)) return false;

    const size_t bound = bindings_.entries.size();
    if (!term.name.empty()) {
      const Bindings::Entry* earlier = bindings_.find(term.name);
      if (earlier != nullptr && earlier->value != goal.value) return false;
      bindings_.entries.push_back({term.name, goal.value, number});
    }
    if (term.kind == Term::Kind::Operator ? solve_operands(term, *goal.value->producer(), goals) : solve(goals))
      return true;
    bindings_.entries.resize(bound);
    return false;
  }

 private:
  static bool admits(const Term& term, const Goal& goal, double& number) {
    using enum Term::Kind;
    Value& value = *goal.value;
    if (term.kind == Any) return true;
    if (term.kind == Constant) return value.is_constant();
    if (term.kind == Operator)
      return value.producer() != nullptr && value.producer()->output() == &value && fits(term, *value.producer());
    const std::optional<double> scalar = value.scalar();
    if (!scalar) return false;
    number = goal.is_divisor ? 1 / *scalar : *scalar;
    return term.kind == Scalar || number == term.number;
  }

  bool solve_operands(const Term& term, const Node& node, const Goals& goals) {
    bindings_.nodes.push_back(&node);
    const bool commutes = term.op != "*" && (node.is("Add") || node.is("Mul"));
    for (size_t swapped = 0; swapped <= (commutes ? 1 : 0); ++swapped) {
      Goals more = goals;
      size_t slot = 0;
      for (size_t operand = term.first_operand; operand != 0; operand = pattern_.terms_[operand].next_sibling, ++slot) {
        more.insert(goals.size(),
                    {operand, node.input(slot ^ swapped), slot == 1 && term.op == "Scale" && node.is("Div")});
      }
      if (solve(more)) return true;
    }
    bindings_.nodes.pop_back();
    return false;
  }

  const Pattern& pattern_;
  FunctionRef<bool(const Bindings&)> accept_;
  Bindings bindings_;
};

bool Pattern::match(const Node& root, FunctionRef<bool(const Bindings&)> accept) const {
  return fits(terms_[0], root) && Search(*this, accept).solve({{0, root.output(), false}});
}

}  // namespace tenrec
