// RoiAlign(x, rois, batch_indices) and MaxRoiPool(x, rois). Images and results are channels-last.
#include <cmath>

#include "kernels/sampling/region_pool.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_region_pool(ShapeContext& context, int64_t numbers_per_region) {
  context.require_float32(0);
  context.require_float32(1);
  const Ints& pooled = context.attributes.ints("pooled_shape");
  require(pooled.size() == 2 && pooled[0] > 0 && pooled[1] > 0,
          "the pooled shape is {}, but must be two positive numbers", pooled);
  const Dims& x = context.dims(0);
  const Dims& rois = context.dims(1);
  require(x.size() == 4, "the input must have rank 4, but has rank {}", x.size());
  require(rois.size() == 2 && !conflicts(rois[1], numbers_per_region), "rois is {}, but must have rows of {}", rois,
          numbers_per_region);
  context.set_dims(0, {rois[0], pooled[0], pooled[1], x[3]});
}

void infer_roi_align(ShapeContext& context) {
  infer_region_pool(context, 4);
  require(context.type(2) == ElementType::Int64, "batch_indices must be int64, but is {}", context.type(2));
  unify(context.dims(1)[0], product(context.dims(2)), "the numbers of regions and of batch indices");
}

kernels::RegionPool region_pool_of(const StepContext& context) {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  require(x.count() != 0, "an empty image can't be pooled");
  return {.height = x.dim(1),
          .width = x.dim(2),
          .channels = x.dim(3),
          .regions = y.dim(0),
          .pooled_height = y.dim(1),
          .pooled_width = y.dim(2),
          .scale = context.attributes.real("spatial_scale", 1)};
}

// A region's size decides how long it takes, so one that no image could have is refused.
void check_region(const kernels::RegionPool& pool, size_t region, double image, size_t batch, const float* corners) {
  const bool is_in_batch = image >= 0 && image < static_cast<double>(batch);
  if (!is_in_batch) {
    fail(ErrorCode::InvalidInput, "region {} is in image {}, but there are {}", region, image, batch);
  }
  for (const float coordinate : std::span(corners, 4)) {
    if (!(std::abs(coordinate * pool.scale) <= kernels::kLargestRegionCoordinate)) {
      fail(ErrorCode::InvalidInput, "region {} has the coordinate {}, which is out of range", region, coordinate);
    }
  }
}

Step prepare_roi_align(StepContext& context) {
  const Attributes& attributes = context.attributes;
  const int64_t samples = attributes.integer("sampling_ratio", 0);
  require(samples <= INT16_MAX, "a sampling_ratio of {} is out of range", samples);
  const kernels::RoiAlign align{
      .maximum = attributes.choice("mode", {"avg", "max"}) == 1,
      .half_pixel = attributes.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0,
      .samples = samples > 0 ? static_cast<size_t>(samples) : 0};
  return [align, pool = region_pool_of(context), batch = context.input(0).dim(0)](const Operands& io) {
    for (size_t region = 0; region < pool.regions; ++region) {
      check_region(pool, region, static_cast<double>(io.in<int64_t>(2)[region]), batch, io.in<float>(1) + 4 * region);
    }
    kernels::roi_align(pool, align, io.in<float>(0), io.in<float>(1), io.in<int64_t>(2), io.out<float>());
  };
}

Step prepare_max_roi_pool(StepContext& context) {
  return [pool = region_pool_of(context), batch = context.input(0).dim(0)](const Operands& io) {
    for (size_t region = 0; region < pool.regions; ++region) {
      const float* roi = io.in<float>(1) + 5 * region;
      check_region(pool, region, roi[0], batch, roi + 1);
    }
    kernels::max_roi_pool(pool, io.in<float>(0), io.in<float>(1), io.out<float>());
  };
}

constexpr OpDef kOps[] = {
    {.name = "RoiAlign", .infer = infer_roi_align, .prepare = prepare_roi_align},
    {.name = "MaxRoiPool",
     .infer = [](ShapeContext& context) { infer_region_pool(context, 5); },
     .prepare = prepare_max_roi_pool},
};

}  // namespace

std::span<const OpDef> region_pooling_ops() { return kOps; }

}  // namespace tenrec
