// Numbers and shapes as the page shows them.
import type { Tensor } from 'tenrec';
import type { Dims } from 'tenrec/graph';
import { elementsOf } from '../../../web/cli/elements.js';

export const formatCount = (count: number) => count.toLocaleString('en');

export const counted = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const listed = (items: readonly string[]) => new Intl.ListFormat('en-GB').format(items);

export function formatNumber(value: number): string {
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  return size < 1e-3 || size >= 1e6 ? value.toExponential(2) : String(Number(value.toPrecision(4)));
}

export const formatShare = (share: number) => `${(share * 100).toFixed(1)}%`;

const threeDigits = (value: number) => (value >= 100 ? value.toFixed(0) : value.toFixed(value >= 10 ? 1 : 2));

export function formatTime(milliseconds: number): string {
  if (milliseconds >= 1000) return `${threeDigits(milliseconds / 1000)} s`;
  if (milliseconds >= 1) return `${threeDigits(milliseconds)} ms`;
  return milliseconds >= 0.001 ? `${(milliseconds * 1000).toFixed(0)} µs` : '< 1 µs';
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return power === 0 ? `${bytes} B` : `${threeDigits(bytes / 1000 ** power)} ${['KB', 'MB', 'GB'][power - 1]}`;
}

export const formatDims = (dims: Dims | null) => (dims ? `[${dims.join(', ')}]` : '');

export const elementCount = (dims: readonly number[]) => dims.reduce((count, size) => count * size, 1);

export const shorten = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export type Item = number | bigint | string;

function formatItem(item: Item): string {
  if (typeof item === 'string') return JSON.stringify(shorten(item, 200));
  return typeof item === 'number' ? formatNumber(item) : String(item);
}

/** With as few digits as tell it from all others of its type. */
export function exactly(item: Item, type: string): string {
  if (typeof item === 'string') return JSON.stringify(item);
  if (type === 'bool') return String(item !== 0);
  if (typeof item === 'bigint' || !type.includes('float') || type === 'float64') return String(item);
  const rounded = [6, 7, 8, 9].map((digits) => Number(item.toPrecision(digits)));
  const shortest = rounded.find((number) => !type.endsWith('32') || Math.fround(number) === item) ?? item;
  return shortest !== 0 && Math.abs(shortest) < 1e-3 ? shortest.toExponential() : String(shortest);
}

/** The first few of a list. Those that have a name are given with it. */
export function formatItems(items: ArrayLike<Item>, most: number, names?: ReadonlyMap<number, string>): string {
  const shown = Array.from({ length: Math.min(items.length, most) }, (_, index) => {
    const name = names?.get(Number(items[index]));
    return formatItem(items[index] as Item) + (name ? ` (${name})` : '');
  });
  return [...shown, ...(items.length > most ? ['…'] : [])].join(', ');
}

export const formatElements = (tensor: Tensor, most: number) => formatItems(elementsOf(tensor), most);
