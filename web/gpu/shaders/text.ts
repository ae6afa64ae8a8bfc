// For the holes in a shader's text.

export const repeat = (count: number, item: (index: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);

export type Lanes = 1 | 4;

export const vectorOf = (type: string, lanes: Lanes) => (lanes === 1 ? type : `vec4<${type}>`);

/** Applies a function of scalars to each lane. It gets what picks the lane from a vector, such as `[2]`. */
export const byLane = (lanes: Lanes, scalar: (lane: string) => string) =>
  lanes === 1 ? scalar('') : `vec4(${repeat(4, (lane) => scalar(`[${lane}]`), ', ')})`;

/** A function from a row-major index in the list `shape` to an offset by each of the lists `strides`. */
export const offsetsFunction = (name: string, shape: string, strides: readonly string[]) => /* wgsl */ `
fn ${name}(index: i32) -> array<i32, ${strides.length}> {
  var rest = index;
  var offsets: array<i32, ${strides.length}>;
  for (var axis = p.${shape}_length - 1; axis >= 0; axis--) {
    var position = rest;
    if axis > 0 { position = take(&rest, ${shape}(axis)); }
    ${strides.map((list, index) => `offsets[${index}] += position * ${list}(axis);`).join(' ')}
  }
  return offsets;
}`;
