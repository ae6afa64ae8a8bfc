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
/** In milliseconds. Browsers round timestamps to about a tenth of one, so a fast GPU repeats the product until it takes this. */
const leastTime = 2;
const mostRepeats = 64;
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

/** It also notes the GPU's rate. Without timestamps, or after a failure, it gives the usual one. */
export async function fastestTile(gpu: Gpu): Promise<TileName> {
  if (!gpu.device.features.has('timestamp-query')) return usualTile;
  const memory = new Memory(gpu);
  const queue = new Queue(memory);
  try {
    const product = sampleProduct(memory);
    const candidates = largeTiles.map((tile) => bind(memory, tiledProduct(product, tile)));
    /** For each tile, the time of so many products. */
    const timeAll = async (repeats: number) => {
      queue.abandon();
      queue.time(true);
      for (const bound of candidates) queue.step(Array(repeats).fill(bound).flat(), 0);
      return (await queue.settle()) ? [] : queue.times.map(({ milliseconds }) => milliseconds);
    };
    let repeats = 1;
    while (Math.min(...(await timeAll(repeats))) < leastTime && repeats < mostRepeats) repeats *= 4;
    const samples: number[][] = [];
    for (let round = 0; round < rounds; round++) samples.push(await timeAll(repeats));
    const medianOf = (tile: number) =>
      samples.map((times) => times[tile] ?? 0).sort((a, b) => a - b)[rounds >> 1] as number;
    const times = largeTiles.map((_, tile) => medianOf(tile));
    const least = Math.min(...times);
    if (least === 0) return usualTile;
    gpu.workPerMillisecond = (repeats * sizes.rows * sizes.columns * sizes.depth) / least;
    return (times[0] as number) <= margin * least ? usualTile : (largeTiles[times.indexOf(least)] as TileName);
  } finally {
    queue.dispose();
    memory.freeAll();
  }
}
