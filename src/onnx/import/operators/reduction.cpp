#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

// Reduces along the axes of a Reduce node, wherever its opset keeps them.
class Reducer {
 public:
  explicit Reducer(ImportContext& node)
      : node_(node),
        keep_(node.attributes.flag("keepdims", true)),
        empty_is_none_(node.attributes.flag("noop_with_empty_axes")),
        axes_(node.attributes.ints("axes")),
        computed_axes_(node.optional_input(1)) {
    if (computed_axes_ == nullptr) return;
    if (computed_axes_->is_constant()) {
      axes_ = computed_axes_->data().to_ints();
    } else if (!computed_axes_->has_rank() || product(computed_axes_->dims()) != 0) {
      return;
    }
    computed_axes_ = nullptr;
  }

  Expr operator()(std::string_view op, Expr x, bool always_keep = false) const {
    const bool keep = keep_ || always_keep;
    if (computed_axes_ != nullptr)
      return node_.emit(op, {x, computed_axes_}, Reduce{.keeps_axes = keep, .empty_is_none = empty_is_none_});
    return axes_.empty() && empty_is_none_ ? x : node_.emit(op, {x}, Reduce{.axes = axes_, .keeps_axes = keep});
  }

 private:
  ImportContext& node_;
  bool keep_;
  bool empty_is_none_;
  Ints axes_;
  Value* computed_axes_;
};

void import_reduce(ImportContext& node) { node.set_output(0, Reducer(node)(node.op, node.input(0))); }

Expr sum(ImportContext& node, Expr terms) { return Reducer(node)("ReduceSum", terms); }

// Roots and logarithms of integers are worked out in float64, where the terms can't wrap.
Expr real_input(ImportContext& node) {
  const Expr x = node.input(0);
  return is_integer(x->element()) ? node.cast(x, ElementType::Float64) : x;
}

void set_real_output(ImportContext& node, Expr y) { node.set_output(0, node.cast(y, node.input(0)->element())); }

void expand_l1(ImportContext& node) { node.set_output(0, sum(node, magnitude(node.input(0)))); }

void expand_sum_square(ImportContext& node) { node.set_output(0, sum(node, node.input(0) * node.input(0))); }

void expand_l2(ImportContext& node) {
  const Expr x = real_input(node);
  set_real_output(node, apply("Sqrt", sum(node, x * x)));
}

void expand_log_sum(ImportContext& node) { set_real_output(node, apply("Log", sum(node, real_input(node)))); }

// Taking out the largest term prevents overflow, unless it is infinite itself.
void expand_log_sum_exp(ImportContext& node) {
  const Reducer reducer(node);
  const Expr x = real_input(node);
  const Expr peak = reducer("ReduceMax", x, true);
  const Expr shift = where(apply("Less", apply("Abs", peak), INFINITY), peak, number_like(x, 0));
  set_real_output(node, apply("Log", sum(node, apply("Exp", x - shift))) + reducer("ReduceMax", shift));
}

Expr reduce_spatially(std::string_view op, Expr x) {
  if (!x->has_rank()) {
    Builder& builder = *x.builder;
    const Expr axes = builder.slice(builder.iota(builder.size_of(builder.shape_of(x), 0)), 0, 2);
    return builder.emit(op, {x, axes}, Reduce{.empty_is_none = true});
  }
  require(x->rank() >= 2, "the input needs a batch and channels, but has shape {}", x->dims());
  return x->rank() == 2 ? x : reduce(op, x, axis_range(2, x->rank()));
}

void import_global_average_pool(ImportContext& node) {
  node.set_output(0, reduce_spatially("ReduceMean", node.input(0)));
}

void import_global_max_pool(ImportContext& node) { node.set_output(0, reduce_spatially("ReduceMax", node.input(0))); }

void expand_global_lp_pool(ImportContext& node) {
  const double p =
      node.version < 2 ? node.attributes.real("p", 2) : static_cast<double>(node.attributes.integer("p", 2));
  require(p > 0, "attribute \"p\" must be positive");
  const Expr powers = apply("Pow", apply("Abs", node.input(0)), p);
  node.set_output(0, apply("Pow", reduce_spatially("ReduceSum", powers), 1 / p));
}

void import_arg_reduce(ImportContext& node) {
  node.become(node.op, {node.input(0)},
              ArgReduce{.axis = node.attributes.integer("axis", 0),
                        .keeps_axis = node.attributes.flag("keepdims", true),
                        .takes_last = node.attributes.flag("select_last_index")});
}

void import_scan(ImportContext& node) {
  node.become(node.op, {node.input(0), node.input(1)}, node.attributes.only({"exclusive", "reverse"}));
}

constexpr Importer kImporters[] = {
    {"ReduceSum", 1, import_reduce},
    {"ReduceMean", 1, import_reduce},
    {"ReduceProd", 1, import_reduce},
    {"ReduceMax", 1, import_reduce},
    {"ReduceMin", 1, import_reduce},
    {"ReduceL1", 1, expand_l1},
    {"ReduceL2", 1, expand_l2},
    {"ReduceSumSquare", 1, expand_sum_square},
    {"ReduceLogSum", 1, expand_log_sum},
    {"ReduceLogSumExp", 1, expand_log_sum_exp},
    {"GlobalAveragePool", 1, import_global_average_pool},
    {"GlobalMaxPool", 1, import_global_max_pool},
    {"GlobalLpPool", 1, expand_global_lp_pool},
    {"ArgMax", 1, import_arg_reduce},
    {"ArgMin", 1, import_arg_reduce},
    {"CumSum", 11, import_scan},
    {"CumProd", 26, import_scan},
};

}  // namespace

std::span<const Importer> reduction_importers() { return kImporters; }

}  // namespace tenrec
