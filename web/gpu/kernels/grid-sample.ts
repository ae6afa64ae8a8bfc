import { Failure } from '../device/failure.js';
import { vectorOf } from '../shaders/text.js';
import { areFours, denseStrides, inSpace, lanesIf, lastOf } from './shapes.js';
import { forEach, type Operator, type Operators, refuseAllButFloats, workOfElement } from './step.js';

/** Each is an index into one of the lists below, which follow src/kernels/sampling/grid_sample.h. */
interface GridSample {
  interpolation: number;
  padding: number;
  units: number;
}

/** Along one axis: how many taps there are, the place of the first, and the weight at a `distance`. */
const interpolations = [
  { taps: 2, first: 'floor(position)', weight: '1.0 - distance' },
  {
    taps: 4,
    first: 'floor(position) - 1.0',
    weight: `select(-0.75 * (((distance - 5.0) * distance + 8.0) * distance - 4.0),
      (1.25 * distance - 2.25) * distance * distance + 1.0, distance <= 1.0)`,
  },
  { taps: 1, first: 'round(position)', weight: '1.0' },
] as const;

const [zeros, reflection] = [0, 2];

const toPixels = [
  '((coordinate + 1.0) * extent - 1.0) * 0.5',
  '(coordinate + 1.0) * 0.5 * (extent - 1.0)',
  'coordinate',
];

const gridSample: Operator<GridSample> = {
  refusal(node) {
    const rank = node.inputs[0].declared?.length ?? Infinity;
    return rank > 5 ? 'the GPU samples no more than three axes' : refuseAllButFloats(node);
  },
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    const { padding, units } = parameters;
    const { taps, first, weight } = interpolations[parameters.interpolation as 0];
    const extents = inputs[0].dims.slice(1, -1);
    const channels = lastOf(inputs[0].dims);
    const lanes = lanesIf(areFours(channels));
    const [x, y] = [step.input(0, lanes), step.output(0, lanes)];
    if (x.count === 0) throw new Failure('invalid-input', "an empty image can't be sampled");
    const [imageSize, ...strides] = denseStrides(inputs[0].dims).slice(0, -1);
    step.add(
      forEach(y.count, lanes, {
        work: y.count * workOfElement * taps ** extents.length,
        reads: { x, grid: step.input(1) },
        writes: { y },
        uniforms: {
          channels,
          rank: extents.length,
          points: y.count / channels / (outputs[0].dims[0] as number),
          image_size: imageSize as number,
          extents: inSpace(extents, 1),
          strides: inSpace(strides, 0),
          taps: inSpace(
            extents.map(() => taps),
            1,
          ),
        },
        source: /* wgsl */ `
fn mirrored(position: f32, last: f32) -> f32 {
  let low = ${units === 0 ? '-0.5' : '0.0'};
  let span = last - 2.0 * low;
  if span == 0.0 { return 0.0; }
  return low + span - abs(remainder(size_of(add(position, -low)), 2.0 * span) - span);
}
fn position_along(axis: i32, point: i32) -> f32 {
  let coordinate = grid(point * p.rank + 2 - axis);
  let extent = f32(p.extents[axis]);
  let position = select(coordinate, ${toPixels[units]}, is_finite(coordinate));
  return ${padding === reflection ? 'mirrored(position, extent - 1.0)' : 'clip(position, -3.0, extent + 2.0)'};
}
// Its weight and its place, which is negative if it reads nothing.
fn tap_along(axis: i32, position: f32, tap: i32) -> vec2f {
  if axis < 3 - p.rank { return vec2f(1.0, 0.0); }
  let last = f32(p.extents[axis] - 1);
  var place = ${first} + f32(tap);
  let distance = abs(position - place);
  if place < 0.0 || place > last {
    place = ${padding === zeros ? '-1.0' : `clamp(${padding === reflection ? 'mirrored(place, last)' : 'place'}, 0.0, last)`};
  }
  return vec2f(${weight}, place);
}
fn compute(index: i32) {
  var point = index;
  let start = take(&point, p.channels) + point / p.points * p.image_size;
  var position = vec3f();
  var total = ${vectorOf('f32', lanes)}();
  for (var axis = 3 - p.rank; axis < 3; axis++) {
    position[axis] = position_along(axis, point);
    if is_nan(position[axis]) { set_y(index, ${vectorOf('f32', lanes)}(nan())); return; }
  }
  for (var outer = 0; outer < p.taps.x; outer++) {
    let slab = tap_along(0, position.x, outer);
    for (var middle = 0; middle < p.taps.y; middle++) {
      let line = tap_along(1, position.y, middle);
      for (var inner = 0; inner < p.taps.z; inner++) {
        let pixel = tap_along(2, position.z, inner);
        let place = vec3i(vec3f(slab.y, line.y, pixel.y));
        if all(place >= vec3i()) { total += slab.x * line.x * pixel.x * x(start + dot(place, p.strides)); }
      }
    }
  }
  set_y(index, total);
}`,
      }),
    );
  },
};

export const gridSampleOperators: Operators = { GridSample: gridSample };
