// Dequantize moves down and Quantize up, past the operators that only move data, which then move integers. Where the
// two meet they may cancel. No rule here changes a bit of any result.
#include <algorithm>
#include <cmath>

#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/pooling.h"
#include "ops/quantization.h"
#include "ops/resize.h"
#include "passes/dead_code.h"
#include "passes/dequantized.h"
#include "passes/regrouping.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

Values with_first(const Node& node, Value* first) { return node.inputs_with(0, first); }

// The root, on integers. Inference may make new symbols for dimensions that had some.
Expr move_integers(Match& match, const Values& inputs) {
  const Expr moved = match.rebuild(match.root, inputs);
  if (!moved->is_constant()) moved->type.dims = match.result().type.dims;
  return moved;
}

// A window that lies wholly in the padding gives minus infinity, which no integer stands for.
bool has_taps_in_every_window(const Node& pool) {
  const Window& window = pool.as<Pool>().window;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t taps = window.taps[axis];
    if (window.extent(axis) != taps || std::max(window.pads[axis], window.pads[window.rank() + axis]) >= taps)
      return false;
  }
  return true;
}

bool only_picks_elements(const Node& node, const Node& dequantize) {
  if (node.is("MaxPool")) return byte_coding_of(dequantize) && has_taps_in_every_window(node);
  if (const auto* resize = node.parameters.find<Resize>())
    return resize->mode == Resize::Mode::Nearest && resize->coordinates != Resize::Coordinates::TfCropAndResize;
  constexpr std::string_view kPickers[] = {"Transpose", "Slice", "Gather", "GatherElements", "GatherND", "Tile"};
  return is_reshape(&node) || std::find(std::begin(kPickers), std::end(kPickers), node.op) != std::end(kPickers);
}

// Does to the scales and zero points what is done to the integers.
void move_parameters(Dequantized& real, FunctionRef<Value*(Value*)> move) {
  real.scale = move(real.scale);
  if (real.zero_point != nullptr) real.zero_point = move(real.zero_point);
}

// Makes scales that vary fit the root's output. Returns false if they can't.
bool follow_axis(Match& match, Dequantized& real) {
  const Node& node = match.root;
  const size_t rank = real.stored->rank();
  if (!match.result().has_rank()) return false;
  const auto move_alike = [&](Value* parameter) -> Value* {
    return match.emit_like(node, with_first(node, parameter));
  };
  if (node.is("Transpose")) {
    real.axis = inverse_permutation(node.as<Transpose>().permutation_for(rank))[real.axis];
  } else if (node.is("Gather")) {
    const size_t axis = normalize_axis(node.as<Gather>().axis, rank);
    if (axis == real.axis) return false;
    if (axis < real.axis) real.axis += match.result().rank() - rank;
  } else {
    const std::optional<AxisGroups> groups = is_reshape(&node) && real.block_size == 0
                                                 ? group_axes(real.stored->dims(), match.result().dims())
                                                 : std::nullopt;
    if (!groups) return false;
    const int64_t group = groups->from[real.axis];
    const size_t axis = std::find(groups->to.begin(), groups->to.end(), group) - groups->to.begin();
    if (std::count(groups->from.begin(), groups->from.end(), group) != 1 ||
        std::count(groups->to.begin(), groups->to.end(), group) != 1)
      return false;
    real.axis = axis;
  }
  if (real.block_size > 0) move_parameters(real, move_alike);
  return true;
}

Value* pick_integers(Match& match) {
  const Node& dequantize = match.node("real");
  std::optional<Dequantized> real = operands_of(dequantize);
  if (!real || !only_picks_elements(match.root, dequantize)) return nullptr;
  if (!real->covers_whole_tensor() && !follow_axis(match, *real)) return nullptr;
  return real->emit(match, move_integers(match, with_first(match.root, real->stored)));
}

// Each row that is taken brings its own scale along.
Value* gather_scaled_rows(Match& match) {
  std::optional<Dequantized> real = operands_of(match.node("real"));
  if (!real || real->covers_whole_tensor() || real->real_type != ElementType::Float32) return nullptr;
  const size_t rank = real->stored->rank();
  if (!real->varies_only_along(normalize_axis(match.root.as<Gather>().axis, rank))) return nullptr;
  if (encoded_bits(real->stored->element()) > 16) return nullptr;
  move_parameters(*real, [&](Value* parameter) -> Value* {
    Ints trailing;
    for (size_t axis = real->axis + 1; axis < rank; ++axis) trailing.push_back(-1 - std::ssize(trailing));
    return match.cast(match.unsqueeze(match.gather(parameter, match["rows"]), trailing), real->real_type);
  });
  Expr rows = match.cast(move_integers(match, with_first(match.root, real->stored)), real->real_type);
  if (real->zero_point != nullptr) rows = rows - match.expr(real->zero_point);
  return rows * match.expr(real->scale);
}

Value* pad_integers(Match& match) {
  const Node& dequantize = match.node("real");
  const std::optional<Dequantized> real = operands_of(dequantize);
  Value* const value = match.root.input(Pad::kValue);
  if (!real || !byte_coding_of(dequantize) || (value != nullptr && value->scalar() != 0)) return nullptr;
  Values inputs = match.root.inputs_with(Pad::kValue, real->zero_point);
  inputs[Pad::kInput] = real->stored;
  return real->emit(match, move_integers(match, inputs));
}

Value* join_integers(Match& match) {
  const std::optional<ByteCoding> coding = byte_coding_of(match.node("real"));
  const std::optional<Dequantized> real = operands_of(match.node("real"));
  if (!coding || !real) return nullptr;
  Values parts;
  for (const Value* part : match.root.inputs()) {
    const Node* dequantize = produced_by(part, "Dequantize");
    if (dequantize == nullptr || dequantize->has_control_edges() || byte_coding_of(*dequantize) != coding)
      return nullptr;
    parts.push_back(dequantize->input(Quantize::kInput));
  }
  return real->emit(match, move_integers(match, parts));
}

Value* measure_integers(Match& match) { return match.emit("Shape", {match["x"]}); }

Value* drop_round_trip(Match& match) {
  const std::optional<ByteCoding> coding = byte_coding_of(match.root);
  return coding && coding == byte_coding_of(match.node("real")) ? match["x"].value : nullptr;
}

Value* quantize_x(Match& match, Value* x) { return match.rebuild(match.root, with_first(match.root, x)); }

// Quantize saturates by itself.
Value* drop_wide_clip(Match& match) {
  const std::optional<ByteCoding> coding = byte_coding_of(match.root);
  if (!coding) return nullptr;
  const auto& clip = match.node("clip").as<Unary>();
  const float lowest = (coding->type == ElementType::Int8 ? -128.0F : 0.0F) - coding->zero_point;
  const bool is_wide =
      std::nearbyint(clip.alpha / coding->scale) <= lowest && std::nearbyint(clip.beta / coding->scale) >= lowest + 255;
  return is_wide ? quantize_x(match, match["x"]) : nullptr;
}

Value* quantize_before_moving(Match& match) {
  const Node& move = match.node("moved");
  if (!covers_whole_tensor(match.root) || !(move.is("Concat") || move.is("Transpose") || is_reshape(&move)))
    return nullptr;
  Values inputs = move.inputs();
  for (size_t slot = 0; slot < (move.is("Concat") ? inputs.size() : 1); ++slot)
    inputs[slot] = quantize_x(match, inputs[slot]);
  return match.rebuild(move, inputs);
}

constexpr uint8_t kFree = Rule::kAnyType | Rule::kShared;

constexpr Rule kRules[] = {
    {"*(real:Dequantize())", pick_integers, kFree},    {"Gather(real:Dequantize(), rows)", gather_scaled_rows, kFree},
    {"Pad(real:Dequantize())", pad_integers, kFree},   {"Concat(real:Dequantize())", join_integers, kFree},
    {"Shape(Dequantize(x))", measure_integers, kFree}, {"Quantize(real:Dequantize(x))", drop_round_trip, kFree},
    {"Quantize(clip:Clip(x))", drop_wide_clip, kFree}, {"Quantize(moved:*())", quantize_before_moving, Rule::kAnyType},
};

}  // namespace

std::span<const Rule> quantization_movement_rules() { return kRules; }

void split_integers(Graph& graph, const Folding& folding) {
  for (Node& split : graph.nodes()) {
    const Node* dequantize = split.is("Split") ? produced_by(split.input(Split::kInput), "Dequantize") : nullptr;
    std::optional<Dequantized> real = dequantize == nullptr ? std::nullopt : operands_of(*dequantize);
    if (!real || split.has_control_edges() || (!real->covers_whole_tensor() && real->block_size > 0)) continue;
    Builder builder(graph, folding, split.origin, &split);
    const size_t count = split.outputs().size();
    Split parameters = split.as<Split>();
    const auto parts_of = [&](Value* whole) {
      return whole == nullptr ? Values(count) : builder.emit_all_like(split, with_first(split, whole), parameters);
    };
    const Values parts = parts_of(real->stored);
    Values scales(count, real->scale);
    Values zero_points(count, real->zero_point);
    if (!real->covers_whole_tensor() && real->axis == normalize_axis(parameters.axis, real->stored->rank())) {
      parameters.axis = 0;
      scales = parts_of(real->scale);
      zero_points = parts_of(real->zero_point);
    }
    for (size_t part = 0; part < count; ++part) {
      real->scale = scales[part];
      real->zero_point = zero_points[part];
      replace_value(*split.output(part), *real->emit(builder, parts[part]));
    }
    remove_if_dead(split);
  }
}

}  // namespace tenrec
