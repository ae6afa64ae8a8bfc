// What real inputs have and noise lacks: stretches of zeros, flags, and one value throughout.
import { noise } from '../tensors.js';
import { Random } from './random.js';

/** Whether each element in turn is kept. That changes at random, and now more and now less often. */
function stretches(random) {
  const length = random.pick([2, 8, 40]);
  let isKept = random.chance(0.5);
  return () => (isKept = random.below(length) === 0 ? !isKept : isKept);
}

const textures = {
  masked(random) {
    const isKept = stretches(random);
    return (value) => (isKept() ? value : 0);
  },
  mask(random) {
    const isKept = stretches(random);
    return () => (isKept() ? 1 : 0);
  },
  constant(random) {
    const level = random.pick([0, 0, 1, -0.7]);
    return () => level;
  },
};

/** A float32 tensor of numbers between -1 and 1. For a third of the seeds it has a `texture`, and else it is noise. */
export function textured(shape, seed) {
  const random = new Random(seed);
  const plain = noise(shape, seed);
  if (!random.chance(1 / 3)) return plain;
  const texture = random.pick(Object.keys(textures));
  return { ...plain, data: plain.data.map(textures[texture](random)), texture };
}
