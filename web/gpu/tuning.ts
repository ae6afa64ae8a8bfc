// No tile is fastest on every GPU, so each device times them once.
import { bind } from './device/binding.js';
import type { Gpu } from './device/gpu.js';
import { Memory } from './device/memory.js';
import { Queue } from './device/queue.js';
import { epilogue } from './kernels/epilogue.js';
import { denseAddressing, type Product, stridedWeights, tiledProduct } from './kernels/product.js';
import { largeTiles, type TileName } from './kernels/tiles.js';

/** Like a layer of a real model, and yet a few milliseconds on a phone. */
const sizes = { matrices: 1, rows: 4096, columns: 256, depth: 256 };
const rounds = 3;
/** Chromium rounds timestamps to about a tenth of a millisecond, so each time is that of several dispatches. */
const repeats = 4;
/** Another tile must beat the first by more than the noise. */
const margin = 1.05;

export const usualTile = largeTiles[0] as TileName;

function sampleProduct(memory: Memory): Product {
  const { rows, columns, depth } = sizes;
  const matrix = (count: number) => ({ place: memory.allocate(4 * count), count, type: 'f32', lanes: 4 }) as const;
  return {
    ...sizes,
    addressing: denseAddressing({ batch: [], leftStrides: [], rightStrides: [], strides: [depth, 1], width: columns }),
    x: matrix(rows * depth),
    weights: stridedWeights(matrix(depth * columns), [columns, 1]),
    epilogue: epilogue(4, { y: matrix(rows * columns) }),
  };
}

/** It also notes the GPU's rate. A failure is left for a model to meet. */
export async function fastestTile(gpu: Gpu): Promise<TileName> {
  const memory = new Memory(gpu);
  const queue = new Queue(memory);
  try {
    const product = sampleProduct(memory);
    const candidates = largeTiles.map((tile) =>
      Array(repeats)
        .fill(bind(memory, tiledProduct(product, tile)))
        .flat(),
    );
    queue.time(true);
    for (let round = 0; round < rounds; round++) for (const bound of candidates) queue.step(bound, 0);
    if (await queue.settle()) return usualTile;
    const times = largeTiles.map((_, tile) =>
      Math.min(
        ...queue.times.filter((_, step) => step % largeTiles.length === tile).map(({ milliseconds }) => milliseconds),
      ),
    );
    const least = Math.min(...times);
    const work = repeats * sizes.rows * sizes.columns * sizes.depth;
    gpu.workPerMillisecond = Math.max(gpu.workPerMillisecond, work / Math.max(least, 0.1));
    return (times[0] as number) <= margin * least ? usualTile : (largeTiles[times.indexOf(least)] as TileName);
  } finally {
    queue.dispose();
    memory.freeAll();
  }
}
