#include "kernels/convolution/winograd_transforms.h"

#include <algorithm>

#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

template <float kFactor>
TENREC_INLINE F32x4 add_multiple(F32x4 sum, F32x4 x) {
  if constexpr (kFactor == 1) {
    return sum + x;
  } else {
    return multiply_add(x, constant<kFactor>(), sum);
  }
}

// Each point's value is the inputs weighted by the coefficients of the product of (x - q) over the other finite points.
// For a pair of opposite points, those differ only in the sign of the odd part.
template <size_t kPoints>
TENREC_INLINE void evaluate(const F32x4 (&d)[kPoints], const auto& put) {
  const auto put_pair = [&]<float kPoint>(F32x4 even, F32x4 odd) {
    if constexpr (kPoint == 1) {
      put(even + odd);
      put(even - odd);
    } else {
      const F32x4 scaled = odd * constant<kPoint>();
      put(even + scaled);
      put(even - scaled);
    }
  };
  if constexpr (kPoints == 4) {
    put(d[2] - d[0]);
    put_pair.template operator()<1.0F>(d[2], d[1]);
    put(d[3] - d[1]);
  } else if constexpr (kPoints == 6) {
    const auto outermost = [&](size_t i) { return add_multiple<-4.0F>(d[i + 4] - d[i + 2], d[i + 2] - d[i]); };
    put(outermost(0));
    put_pair.template operator()<1.0F>(add_multiple<-4.0F>(d[4], d[2]), add_multiple<-4.0F>(d[3], d[1]));
    put_pair.template operator()<2.0F>(d[4] - d[2], d[3] - d[1]);
    put(outermost(1));
  } else {
    const auto outermost = [&](size_t i) { return add_multiple<5.25F>(d[i + 6] - d[i], d[i + 2] - d[i + 4]); };
    const auto quartic = [&]<float kPoint, float kSquare, float kConstant>() {
      const auto from = [&](size_t i) {
        return add_multiple<kSquare>(add_multiple<kConstant>(d[i + 4], d[i]), d[i + 2]);
      };
      put_pair.template operator()<kPoint>(from(2), from(1));
    };
    put(outermost(0));
    quartic.template operator()<1.0F, -4.25F, 1.0F>();
    quartic.template operator()<2.0F, -1.25F, 0.25F>();
    quartic.template operator()<0.5F, -5.0F, 4.0F>();
    put(outermost(1));
  }
}

template <size_t kPoints>
[[gnu::noinline]] void transform_input(const InputTransform& job) {
  const size_t to_stride = job.to_stride;
  for (size_t repeat = 0; repeat < job.repeats; ++repeat) {
    float* start = job.to + repeat * job.to_repeat_stride;
    const size_t first = repeat * job.from_repeat_stride;
    const size_t end = first + job.length;
    for (size_t i = first; i < end; i = opaque(i + kLanes), advance(start, kLanes)) {
      F32x4 inputs[kPoints];
      TENREC_UNROLL for (size_t p = 0; p < kPoints; ++p) inputs[p] = load(job.from[p] + i);
      float* to = start;
      evaluate(inputs, [&](F32x4 value) {
        store(to, value);
        advance(to, to_stride);
      });
    }
  }
}

// Output j is the sum of each finite point's value times that point to the power j.
template <size_t kPoints, size_t kOutputs, size_t kPower = 0>
TENREC_INLINE void interpolate(const F32x4 (&m)[kPoints], F32x4 (&y)[kOutputs]) {
  const auto pair = [&](size_t p) { return kPower % 2 == 0 ? m[p] + m[p + 1] : m[p] - m[p + 1]; };
  constexpr auto kPowerOfTwo = static_cast<float>(1 << kPower);
  F32x4 sum = pair(1);
  if constexpr (kPoints >= 6) sum = add_multiple<kPowerOfTwo>(sum, pair(3));
  if constexpr (kPoints >= 8) sum = add_multiple<1 / kPowerOfTwo>(sum, pair(5));
  if constexpr (kPower == 0) sum += m[0];
  if constexpr (kPower + 1 == kOutputs) {
    sum += m[kPoints - 1];
  } else {
    interpolate<kPoints, kOutputs, kPower + 1>(m, y);
  }
  y[kPower] = sum;
}

template <size_t kPoints, size_t kOutputs>
[[gnu::noinline]] void transform_output(const OutputTransform& job) {
  const size_t from_stride = job.from_stride;
  const size_t to_stride = job.to_stride;
  const size_t outputs = job.outputs;
  const TileActivation activation(job.epilogue.activation, job.epilogue.slopes);
  for (size_t repeat = 0; repeat < job.repeats; ++repeat) {
    for (size_t i = 0; i < job.length; i += kLanes) {
      const float* from = job.from + repeat * job.from_repeat_stride + i;
      F32x4 values[kPoints];
      TENREC_UNROLL for (F32x4& value : values) {
        value = load(from);
        advance(from, from_stride);
      }
      F32x4 y[kOutputs];
      interpolate(values, y);
      if (job.epilogue.bias != nullptr) {
        TENREC_UNROLL for (F32x4& value : y) value += load(job.epilogue.bias + i);
      }
      if (job.epilogue.residual != nullptr) {
        add_residual(y, job.epilogue.residual + repeat * job.residual_repeat_stride + i, job.epilogue.residual_stride,
                     outputs);
      }
      activation.apply(y, i);
      float* to = job.to + repeat * job.to_repeat_stride + i;
      if (job.length - i >= kLanes) [[likely]] {
        store_strided(y, to, to_stride, outputs);
      } else {
        TENREC_UNROLL for (size_t j = 0; j < kOutputs; ++j) {
          if (j < outputs) store_first(to + j * to_stride, y[j], job.length - i);
        }
      }
    }
  }
}

template <size_t kTaps>
[[gnu::noinline]] void weigh_taps(const float* factors, const float* weights, size_t stride, size_t length, float* to) {
  F32x4 multipliers[kTaps];
  TENREC_UNROLL for (size_t t = 0; t < kTaps; ++t) multipliers[t] = splat(factors[t]);
  for (const float* const end = to + length; to < end; advance(weights, kLanes), advance(to, kLanes)) {
    F32x4 sum = load(weights) * multipliers[0];
    TENREC_UNROLL for (size_t t = 1; t < kTaps; ++t) sum =
        multiply_add(load(weights + t * stride), multipliers[t], sum);
    store(to, sum);
  }
}

template <size_t kOutputs, size_t kTaps, size_t kPoints = kOutputs + kTaps - 1>
constexpr WinogradTransform kTransform{kOutputs, kTaps, transform_input<kPoints>, transform_output<kPoints, kOutputs>};

constexpr WinogradTransform kTransforms[] = {kTransform<3, 2>, kTransform<5, 2>, kTransform<2, 3>, kTransform<4, 3>,
                                             kTransform<6, 3>, kTransform<5, 4>, kTransform<4, 5>};

}  // namespace

void WinogradTransform::transform_weights(float* weights, size_t stride, size_t length) const {
  const size_t finite = points() - 1;
  const Factors factors = weight_factors();
  for (const float* end = weights + length; weights != end; weights += kLanes) {
    F32x4 filter[kMostWinogradPoints];
    for (size_t t = 0; t < taps; ++t) filter[t] = load(weights + t * stride);
    for (size_t p = 0; p < finite; ++p) {
      F32x4 sum{};
      for (size_t t = 0; t < taps; ++t) sum = multiply_add(filter[t], splat(factors[p][t]), sum);
      store(weights + p * stride, sum);
    }
    store(weights + finite * stride, filter[taps - 1]);
  }
}

const float* WinogradTransform::weights_at(size_t point, const Factors& factors, const float* weights, size_t stride,
                                           size_t length, float* spare) const {
  if (point + 1 == points()) return weights + (taps - 1) * stride;
  constexpr decltype(&weigh_taps<2>) kByTaps[] = {weigh_taps<2>, weigh_taps<3>, weigh_taps<4>, weigh_taps<5>};
  kByTaps[taps - 2](factors[point].data(), weights, stride, length, spare);
  return spare;
}

const WinogradTransform& winograd_transform(size_t outputs, size_t taps) {
  return *std::find_if(std::begin(kTransforms), std::end(kTransforms), [&](const WinogradTransform& transform) {
    return transform.outputs == outputs && transform.taps == taps;
  });
}

}  // namespace tenrec::kernels
