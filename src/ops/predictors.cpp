// The parts of tree ensembles and support vector machines that other operators can't express. Their importers have
// checked the constants, and each first input is a matrix.
#include <algorithm>

#include "kernels/classical/forest.h"
#include "kernels/classical/support_vectors.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

// TreeEnsemble(x, nodes, votes), as ForestBuilder emits it.
void infer_tree_ensemble(ShapeContext& context) {
  const Dim width = context.dims(0)[1];
  for (const int64_t column : context.attributes.ints("columns")) {
    require(!width.is_number() || column < width.number(), "a tree reads feature {}, but the input has {}", column,
            width);
  }
  context.set_dims(0, {context.dims(0)[0], context.attributes.integer("targets")});
}

Step prepare_tree_ensemble(StepContext& context) {
  const Tensor& x = context.input(0);
  const Ints& columns = context.attributes.ints("columns");
  kernels::Forest forest{.is_float64 = x.type() == ElementType::Float64,
                         .is_oblivious = context.attributes.flag("oblivious"),
                         .aggregate = static_cast<kernels::Aggregate>(context.attributes.integer("aggregate")),
                         .trees = static_cast<size_t>(context.attributes.integer("trees")),
                         .targets = context.output().dim(1),
                         .row_length = x.dim(1),
                         .column_count = columns.size(),
                         .columns = columns.data()};
  context.request_scratch(kernels::forest_scratch_bytes(forest));
  return [forest, rows = x.dim(0)](const Operands& io) mutable {
    forest.nodes = io.in(1);
    forest.votes = io.in<kernels::TreeVote>(2);
    kernels::score_forest(forest, io.in(0), rows, io.out(), io.scratch());
  };
}

// SquaredDistances(x, vectors): from each row of one to each row of the other.
void infer_squared_distances(ShapeContext& context) {
  unify(context.dims(0)[1], context.dims(1)[1], "the features of the input and of the support vectors");
  context.set_dims(0, {context.dims(0)[0], context.dims(1)[0]});
}

Step prepare_squared_distances(StepContext& context) {
  return [rows = context.output().dim(0), count = context.output().dim(1),
          length = context.input(0).dim(1)](const Operands& io) {
    kernels::squared_distances(io.in<float>(0), rows, io.in<float>(1), count, length, io.out<float>());
  };
}

// These two turn a column for each pair of classes into one for each class.
void infer_classes(ShapeContext& context) {
  context.set_dims(0, {context.dims(0)[0], context.attributes.integer("classes")});
}

// A positive score is a win for a pair's first class.
Step prepare_count_wins(StepContext& context) {
  return [rows = context.output().dim(0), classes = context.output().dim(1)](const Operands& io) {
    const auto* score = io.in<float>(0);
    auto* wins = io.out<float>();
    std::fill_n(wins, rows * classes, 0);
    for (size_t row = 0; row < rows; ++row, wins += classes) {
      for (size_t first = 0; first < classes; ++first) {
        for (size_t second = first + 1; second < classes; ++second) ++wins[*score++ > 0 ? first : second];
      }
    }
  };
}

Step prepare_couple_pairs(StepContext& context) {
  const size_t classes = context.output().dim(1);
  context.request_scratch(checked_size(classes, classes + 2, sizeof(double)));
  return [classes, rows = context.output().dim(0), pairs = context.input(0).dim(1)](const Operands& io) {
    for (size_t row = 0; row < rows; ++row) {
      kernels::couple_pairs(io.in<float>(0) + row * pairs, classes, io.out<float>() + row * classes,
                            io.scratch<double>());
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "TreeEnsemble", .infer = infer_tree_ensemble, .prepare = prepare_tree_ensemble},
    {.name = "SquaredDistances", .infer = infer_squared_distances, .prepare = prepare_squared_distances},
    {.name = "CountWins", .infer = infer_classes, .prepare = prepare_count_wins},
    {.name = "CouplePairs", .infer = infer_classes, .prepare = prepare_couple_pairs},
};

}  // namespace

std::span<const OpDef> predictor_ops() { return kOps; }

}  // namespace tenrec
