#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "cpu/epilogue.h"
#include "cpu/filter.h"
#include "cpu/operators.h"

namespace tenrec {
namespace {

using enum Product::Input;

// How each part of a filter is computed, and where its weights go.
struct Packing {
  struct Part {
    std::unique_ptr<kernels::ConvolutionMethod> method;
    SmallVector<size_t> tap_offsets;
    size_t offset;
  };

  Packing(const Node& node, const Ints& weight_shape, kernels::WeightUse use) : filter(node, weight_shape) {
    for (size_t index = 0; index < filter.part_count(); ++index) {
      parts.push_back({choose_convolution_method(filter.outline(index, node.output()->type.dims), use),
                       filter.tap_offsets(index), size});
      size = checked_size(uint64_t{size} + parts.back().method->packed_size());
    }
  }

  size_t bytes() const { return checked_size(size, sizeof(float)); }

  // With groups, there is no method but the direct ones anyway.
  bool has_written_filter(std::span<const float> weights) const {
    return filter.groups == 1 && std::any_of(parts.begin(), parts.end(), [&](const Part& part) {
             return part.tap_offsets.size() > 1 &&
                    kernels::has_written_filter(weights, filter.group_inputs, filter.group_outputs,
                                                filter.layout(part.tap_offsets));
           });
  }

  // Returns whether it has changed to the sparse method.
  bool prune(const Node& node, std::span<const float> weights) {
    const Window& window = filter.window;
    const auto are_all = [](const Ints& numbers, int64_t value) { return numbers == Ints(numbers.size(), value); };
    if (filter.is_transposed || filter.groups != 1 || !are_all(window.taps, 1) || !are_all(window.strides, 1) ||
        !are_all(window.pads, 0))
      return false;
    auto sparse = kernels::sparse_convolution(filter.outline(0, node.output()->type.dims), weights);
    if (sparse == nullptr) return false;
    size = sparse->packed_size();
    parts[0].method = std::move(sparse);
    return true;
  }

  void pack(const float* weights, float* packed) const {
    for (const Part& part : parts) part.method->pack(weights, filter.layout(part.tap_offsets), packed + part.offset);
  }

  Filter filter;
  std::vector<Part> parts;
  size_t size = 0;
};

struct PackedFilter : Packed {
  PackedFilter(const Node& node, const Ints& shape, kernels::WeightUse use)
      : packing(node, shape, use), buffer(packing.bytes()) {}

  Packing packing;
  Buffer buffer;
};

bool packs(const Node& node) {
  return node.input(kWeights)->is_constant() && is_stored_as_float32(node.input(kWeights)->element());
}

size_t packed_filter_bytes(const Node& node) {
  return packs(node) ? Packing(node, node.input(kWeights)->initializer.shape(), kernels::WeightUse::ManyRuns).bytes()
                     : 0;
}

void pack_convolution(PackContext& context) {
  if (!packs(context.node)) return;
  const Tensor stored = context.consume(kWeights);
  auto filter = std::make_unique<PackedFilter>(context.node, stored.shape(), kernels::WeightUse::ManyRuns);
  // Loaded last, the weights lie at the end of the heap and leave no hole.
  const Tensor weights = stored.loaded();
  if (filter->packing.has_written_filter(weights.span<const float>())) {
    filter.reset();
    filter = std::make_unique<PackedFilter>(context.node, stored.shape(), kernels::WeightUse::DirectSums);
  }
  if (filter->packing.prune(context.node, weights.span<const float>())) {
    filter->buffer = {};
    filter->buffer = Buffer(filter->packing.bytes());
  }
  context.go_on = [weights, &filter = *filter, index = size_t{0}, piece = size_t{0}]() mutable {
    const Packing& packing = filter.packing;
    const Packing::Part& part = packing.parts[index];
    if (part.method->pack_piece(weights.as<float>(), packing.filter.layout(part.tap_offsets),
                                filter.buffer.as<float>() + part.offset, piece++))
      return true;
    piece = 0;
    return ++index < packing.parts.size();
  };
  context.result = std::move(filter);
}

Step prepare_doubles(const StepContext& context) {
  const Filter filter(context.node, context.input(kWeights).shape());
  std::vector<std::pair<Filter::Part, SmallVector<size_t>>> parts;
  if (const auto background = filter.background(context.output().shape())) parts.push_back({*background, {}});
  for (size_t index = 0; index < filter.part_count(); ++index) {
    parts.emplace_back(filter.part(index, context.input(kInput).shape()), filter.tap_offsets(index));
  }
  return [filter, parts = std::move(parts)](const Operands& io) {
    for (const auto& [part, tap_offsets] : parts) {
      kernels::convolve_doubles(part.convolution, io.in<double>(kInput), io.in<double>(kWeights),
                                filter.layout(tap_offsets), io.in<double>(kBias),
                                io.out<double>() + part.first_pixel * part.convolution.output_channels());
    }
  };
}

Step prepare_convolution(StepContext& context) {
  if (context.input(kInput).type() == ElementType::Float64) return prepare_doubles(context);
  const auto* packed = context.packed<PackedFilter>();
  std::unique_ptr<Packing> each_run;
  if (packed == nullptr)
    each_run = std::make_unique<Packing>(context.node, context.input(kWeights).shape(), kernels::WeightUse::OneRun);
  const Packing& packing = packed != nullptr ? packed->packing : *each_run;

  struct Pass {
    kernels::ConvolutionPlan plan;
    size_t weight_offset;
    size_t first_pixel;
  };
  std::vector<Pass> passes;
  size_t scratch_size = 0;
  const auto add_pass = [&](const kernels::ConvolutionMethod& method, const Filter::Part& part, size_t weight_offset) {
    if (part.convolution.output_pixels() == 0) return;
    passes.push_back({method.plan(part.convolution), weight_offset, part.first_pixel});
    scratch_size = std::max(scratch_size, passes.back().plan.scratch_size);
  };
  if (const auto background = packing.filter.background(context.output().shape())) {
    add_pass(*kernels::direct_convolution(background->convolution), *background, 0);
  }
  for (size_t index = 0; const Packing::Part& part : packing.parts) {
    add_pass(*part.method, packing.filter.part(index++, context.input(kInput).shape()), part.offset);
  }

  context.allow_row_stride();
  context.request_scratch(checked_size(scratch_size, sizeof(float)));
  const size_t weights_at = context.request_scratch(each_run ? each_run->bytes() : 0);
  return [passes = std::move(passes), each_run = std::move(each_run), packed, weights_at,
          channels = checked_size(context.output().shape().back()),
          activation = context.node.as<Conv>().epilogue.activation](const Operands& io) {
    float* weights = each_run ? reinterpret_cast<float*>(io.scratch() + weights_at) : packed->buffer.as<float>();
    if (each_run) each_run->pack(io.in<float>(kWeights), weights);
    kernels::Epilogue epilogue = epilogue_of(io, activation, channels);
    epilogue.slopes = io.in<float>(Conv::kSlopes);
    const size_t stride = io.row_stride(channels);
    for (const Pass& pass : passes) {
      pass.plan.run({.x = io.in<float>(kInput),
                     .packed = weights + pass.weight_offset,
                     .y = io.out<float>() + pass.first_pixel * stride,
                     .y_stride = stride,
                     .epilogue = epilogue.from(pass.first_pixel, 0),
                     .scratch = io.scratch<float>()});
    }
  };
}

constexpr CpuOp kOps[] = {
    {.name = "Conv", .pack = pack_convolution, .packed_bytes = packed_filter_bytes, .prepare = prepare_convolution},
    {.name = "ConvTranspose",
     .pack = pack_convolution,
     .packed_bytes = packed_filter_bytes,
     .prepare = prepare_convolution},
};

}  // namespace

std::span<const CpuOp> cpu_convolution_ops() { return kOps; }

}  // namespace tenrec
