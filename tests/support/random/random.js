export const range = (length) => new Array(length).fill(0).map((_, index) => index);

/** Choices that depend on the seed alone. */
export class Random {
  constructor(seed) {
    this.position = seed;
  }

  below(limit) {
    this.position = (this.position + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.position ^ (this.position >>> 16), 0x21f0aaad);
    return Math.floor(((Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32) * limit);
  }

  chance = (share) => this.below(1000) < share * 1000;
  pick = (items) => items[this.below(items.length)];

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
