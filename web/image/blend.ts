// The two loops of resizing: a weighted sum of the source's rows, and then weighted sums of that row's pixels.
import { base64 } from './blend-module.js';

/** A filter along one axis. Each pixel of the result is a weighted sum of a run of the source's. */
export interface Taps {
  /** Two numbers for each pixel of the result: where its run starts, and its length. */
  spans: number[];
  /** Those of all the runs, one after another. */
  weights: number[];
}

/** Its rows are RGBA. It serves until the next one is made. */
export interface Blender {
  /** The sum of the rows so far. */
  sums: Float32Array;
  addRow(pixels: Uint8Array | Uint8ClampedArray, weight: number): void;
  /** Filters that sum, and returns the result's row. */
  blendColumns(): Float32Array;
}

interface Simd {
  memory: WebAssembly.Memory;
  addRow(sums: number, pixels: number, count: number, weight: number): void;
  blendColumns(line: number, sums: number, count: number, spans: number, weights: number): void;
}

const page = 2 ** 16;
/** Enough for rows of 100,000 pixels. */
const mostPages = 128;

/** null where the host can't compile it. */
let simd: Simd | null | undefined;

function compile(): Simd | null {
  try {
    const module = new WebAssembly.Module(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
    const memory = new WebAssembly.Memory({ initial: 1, maximum: mostPages });
    return { ...new WebAssembly.Instance(module, { env: { memory } }).exports, memory } as Simd;
  } catch {
    return null;
  }
}

function simdBlender({ memory, addRow, blendColumns }: Simd, width: number, columns: Taps): Blender {
  const count = columns.spans.length / 2;
  // No array may start at 0, which C++ takes for a null pointer.
  const sumsAt = 16;
  const lineAt = sumsAt + 16 * width;
  const weightsAt = lineAt + 16 * count;
  const spansAt = weightsAt + 8 * columns.weights.length;
  const pixelsAt = spansAt + 8 * count;
  const lacking = pixelsAt + 4 * width - memory.buffer.byteLength;
  if (lacking > 0) memory.grow(Math.ceil(lacking / page));
  const { buffer } = memory;
  new Float64Array(buffer, weightsAt).set(columns.weights);
  new Int32Array(buffer, spansAt).set(columns.spans);
  const row = new Uint8Array(buffer, pixelsAt, 4 * width);
  const line = new Float32Array(buffer, lineAt, 4 * count);
  return {
    sums: new Float32Array(buffer, sumsAt, 4 * width),
    addRow(pixels, weight) {
      row.set(pixels);
      addRow(sumsAt, pixelsAt, width, weight);
    },
    blendColumns() {
      blendColumns(lineAt, sumsAt, count, spansAt, weightsAt);
      return line;
    },
  };
}

function plainBlender(width: number, { spans, weights }: Taps): Blender {
  const sums = new Float32Array(4 * width);
  const line = new Float32Array(2 * spans.length);
  return {
    sums,
    addRow(pixels, weight) {
      for (let index = 0; index < sums.length; index++)
        sums[index] = (sums[index] as number) + weight * (pixels[index] as number);
    },
    blendColumns() {
      for (let span = 0, firstWeight = 0; span < spans.length; span += 2) {
        const [start, length] = [spans[span] as number, spans[span + 1] as number];
        for (let channel = 0; channel < 4; channel++) {
          let sum = 0;
          for (let tap = 0; tap < length; tap++)
            sum += (weights[firstWeight + tap] as number) * (sums[4 * (start + tap) + channel] as number);
          line[2 * span + channel] = sum;
        }
        firstWeight += length;
      }
      return line;
    },
  };
}

/** For rows of `width` pixels. Plain loops give the same bits where the host forbids WebAssembly or the rows are too long. */
export function blenderFor(width: number, columns: Taps): Blender {
  if (simd === undefined) simd = compile();
  try {
    if (simd) return simdBlender(simd, width, columns);
  } catch {
    // Its memory can't grow that far.
  }
  return plainBlender(width, columns);
}
