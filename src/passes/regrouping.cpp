#include "passes/regrouping.h"

#include <utility>

namespace tenrec {
namespace {

bool divides(Dim divisor, Dim dim) {
  if (divisor.is_number() && divisor.number() <= 0) return false;
  return floor_divide(dim, divisor) * divisor == dim;
}

}  // namespace

bool is_reshape(const Node* node) {
  return node != nullptr && (node->is("Reshape") || node->is("Regroup") || node->is("Squeeze") ||
                             node->is("Unsqueeze") || node->is("Flatten"));
}

std::optional<Regrouping> find_regrouping(const Dims& from, const Dims& to) {
  Regrouping regrouping;
  bool has_open = false;
  for (const Dim dim : to) {
    int64_t factor = dim.is_number() ? dim.number() : -1;
    int64_t source = -1;
    for (size_t axis = 0; axis < from.size() && factor < 0; ++axis) {
      if (from[axis].is_number()) continue;
      const Dim ratio = dim == from[axis] ? 1 : floor_divide(dim, from[axis]);
      if (!ratio.is_number() || ratio.number() <= 0 || ratio * from[axis] != dim) continue;
      factor = ratio.number();
      source = static_cast<int64_t>(axis);
    }
    if (factor < 0 && std::exchange(has_open, true)) return std::nullopt;
    regrouping.factors.push_back(factor);
    regrouping.sources.push_back(source);
  }
  // What is left over is undefined beside a dimension that may be 0.
  const bool all_fixed = regrouping.sources == Ints(to.size(), -1) && !regrouping.factors.contains(0);
  return has_open && !all_fixed ? std::nullopt : std::optional(regrouping);
}

std::optional<AxisGroups> group_axes(const Dims& from, const Dims& to) {
  AxisGroups groups{Ints(from.size(), -1), Ints(to.size(), -1)};
  int64_t group = 0;
  const auto take = [&](const Dims& dims, Ints& numbers, size_t& next, Dim& size) {
    while (next < dims.size() && dims[next] == 1) ++next;
    if (next == dims.size()) return false;
    size = size * dims[next];
    numbers[next++] = group;
    return true;
  };
  size_t next_from = 0;
  size_t next_to = 0;
  for (Dim taken = 1, given = 1; take(from, groups.from, next_from, taken); taken = given = 1, ++group) {
    while (taken != given) {
      const bool from_is_behind =
          taken.is_number() && given.is_number() ? taken.number() < given.number() : divides(taken, given);
      if (!(from_is_behind ? take(from, groups.from, next_from, taken) : take(to, groups.to, next_to, given)))
        return std::nullopt;
    }
  }
  Dim rest = 1;
  return take(to, groups.to, next_to, rest) ? std::nullopt : std::optional(groups);
}

}  // namespace tenrec
