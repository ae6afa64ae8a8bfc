#include "passes/restore_atan2.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "base/words.h"
#include "passes/rewrite.h"

// Spellings differ, so none is matched. Within a quadrant each is a linear function of Atan(y / x), which is worked out
// from the signs of x and y and compared with atan2's.
namespace tenrec {
namespace {

// The most values, repeats included, that are looked at for one question.
constexpr size_t kMostVisits = 48;

Value* without_float_casts(Value* value) {
  for (size_t casts = 0; casts < 2; ++casts) {
    const Node* cast = produced_by(value, "Cast");
    if (cast == nullptr || !is_float(value->element()) || !is_float(cast->input(0)->element())) break;
    value = cast->input(0);
  }
  return value;
}

// The division under the nearest Atan that `root` is computed from.
const Node* find_ratio(Value& root) {
  Values seen{&root};
  for (size_t next = 0; next < std::min(seen.size(), kMostVisits); ++next) {
    const Node* node = seen[next] == nullptr ? nullptr : seen[next]->producer();
    if (node == nullptr || node->input_count() > 3) continue;
    if (node->is("Atan")) return produced_by(without_float_casts(node->input(0)), "Div");
    seen.append(node->inputs());
  }
  return nullptr;
}

// slope * Atan(y / x) + offset. A truth is 0 or 1.
struct Linear {
  double slope = 0;
  double offset = 0;
};

// The points whose coordinates have given signs.
class Region {
 public:
  Region(const Node& ratio, double y_sign, double x_sign, bool is_ranked)
      : ratio_(ratio), y_sign_(y_sign), x_sign_(x_sign), is_ranked_(is_ranked) {}

  // Nothing if the value isn't provably linear here.
  std::optional<Linear> evaluate(Value* value) {
    if (++visits_ > kMostVisits) return std::nullopt;
    value = without_float_casts(value);
    // A number with axes may raise the result's rank, which the driver can see only if that is known.
    if (const std::optional<double> number = value->scalar(); number && (is_ranked_ || value->rank() == 0))
      return Linear{0, *number};
    const Node* node = value->producer();
    if (node == nullptr || node->input_count() == 0) return std::nullopt;
    if (node->is("Atan") && without_float_casts(node->input(0)) == ratio_.output())
      return x_sign_ == 0 ? Linear{0, NAN} : Linear{1, 0};
    if (const std::optional<double> number = from_signs(*node)) return Linear{0, *number};
    return combine(*node);
  }

 private:
  std::optional<double> sign_of(Value* value) const {
    value = without_float_casts(value);
    if (value == without_float_casts(ratio_.input(0))) return y_sign_;
    if (value == without_float_casts(ratio_.input(1))) return x_sign_;
    return value->scalar() == 0 && (is_ranked_ || value->rank() == 0) ? std::optional(0.0) : std::nullopt;
  }

  std::optional<double> from_signs(const Node& node) const {
    if (node.is("Sign")) return sign_of(node.input(0));
    if (!has_word("Equal Less LessOrEqual Greater GreaterOrEqual", node.op)) return std::nullopt;
    const std::optional<double> a = sign_of(node.input(0));
    const std::optional<double> b = sign_of(node.input(1));
    if (!a || !b || (!node.input(0)->is_constant() && !node.input(1)->is_constant())) return std::nullopt;
    return *a == *b ? node.op.ends_with("Equal") : node.op.starts_with(*a < *b ? "Less" : "Greater");
  }

  std::optional<Linear> combine(const Node& node) {
    const bool is_of_truths = node.input(0) != nullptr && node.input(0)->element() == ElementType::Bool;
    if (!has_word(is_of_truths ? "Where Cast And Or Xor" : "Add Sub Mul Neg", node.op)) return std::nullopt;
    SmallVector<Linear> operands;
    for (Value* input : node.inputs()) {
      const std::optional<Linear> operand = evaluate(input);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    const Linear a = operands[0];
    const Linear b = operands.back();
    if (node.is("Where")) return operands[a.offset != 0 ? 1 : 2];
    if (node.is("Cast")) return a;
    if (is_of_truths) {
      const int holding = (a.offset != 0 ? 1 : 0) + (b.offset != 0 ? 1 : 0);
      return Linear{0, (node.is("Or") ? holding > 0 : holding == (node.is("And") ? 2 : 1)) ? 1.0 : 0.0};
    }
    if (node.is("Neg")) return Linear{-a.slope, -a.offset};
    if (node.is("Add")) return Linear{a.slope + b.slope, a.offset + b.offset};
    if (node.is("Sub")) return Linear{a.slope - b.slope, a.offset - b.offset};
    if (a.slope != 0 && b.slope != 0) return std::nullopt;
    return Linear{a.slope * b.offset + a.offset * b.slope, a.offset * b.offset};
  }

  const Node& ratio_;
  double y_sign_;
  double x_sign_;
  bool is_ranked_;
  size_t visits_ = 0;
};

Value* as_atan2(Match& match) {
  Value& result = match.result();
  const Node* ratio = is_float(result.element()) ? find_ratio(result) : nullptr;
  if (ratio == nullptr) return nullptr;
  const auto within = [&](double y, double x) { return Region(*ratio, y, x, result.has_rank()).evaluate(&result); };
  for (const double y : {-1, 1}) {
    for (const double x : {-1, 1}) {
      const std::optional<Linear> angle = within(y, x);
      // A half turn may have been rounded to float16.
      const double turn = x < 0 ? y * std::numbers::pi : 0;
      if (!angle || angle->slope != 1 || !(std::fabs(angle->offset - turn) <= 4e-4 * std::fabs(turn))) return nullptr;
    }
  }
  // A spelling that has an answer at the origin has made its own choices for the axes.
  if (const std::optional<Linear> origin = within(0, 0); !origin || !std::isnan(origin->offset)) return nullptr;
  return match.cast(match.emit("Atan2", ratio->inputs()), result.element());
}

constexpr Rule kRules[] = {
    {"Where()", as_atan2, Rule::kAnyType},
    {"Add()", as_atan2, Rule::kAnyType},
    {"Sub()", as_atan2, Rule::kAnyType},
};

}  // namespace

void restore_atan2(Graph& graph, const Folding& folding) {
  for (const Node& node : graph.nodes()) {
    if (node.is("Atan")) return apply_rules(graph, folding, {kRules});
  }
}

}  // namespace tenrec
