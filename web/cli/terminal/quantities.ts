// Numbers and shapes, as people read them.

const threeDigits = (value: number) => (value >= 99.95 ? value.toFixed(0) : value.toPrecision(3));

export const formatCount = (count: number) => count.toLocaleString('en');

export const counted = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  const power = [3, 2, 1].find((power) => bytes >= 0.9995 * 1000 ** power);
  return power ? `${threeDigits(bytes / 1000 ** power)} ${' KMG'[power]}B` : `${bytes} B`;
}

export function formatTime(milliseconds: number): string {
  if (milliseconds >= 999.5) return `${threeDigits(milliseconds / 1000)} s`;
  return milliseconds >= 0.9995 ? `${threeDigits(milliseconds)} ms` : `${threeDigits(milliseconds * 1000)} µs`;
}

export const formatShape = (dims: readonly (number | string)[] | null) => (dims ? `[${dims.join(', ')}]` : '');
