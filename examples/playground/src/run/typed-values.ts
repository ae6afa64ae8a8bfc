// Values as people type and paste them: with commas, spaces or brackets, as JavaScript or Python spells them.
import type { Tensor } from 'tenrec';
import { elementsOf } from '../../../../web/cli/elements.js';
import { exactly, type Item, shorten } from '../format.js';

export interface TypedValues {
  items: Item[];
  /** As the brackets have it. Without any, it is a vector. */
  dims: number[];
}

type Nested = Item | Nested[];

const mostToEdit = 256;

const words = new Map(Object.entries({ true: 1, false: 0, nan: NaN, inf: Infinity, infinity: Infinity }));

function toNumber(word: string, type: string): number | bigint {
  const text = word.toLowerCase().replace('−', '-');
  if (type.endsWith('int64') && /^-?\d+n?$/.test(text)) return BigInt(text.replace('n', ''));
  const named = words.get(text.replace(/^[+-]/, ''));
  if (named !== undefined) return text.startsWith('-') ? -named : named;
  if (Number.isNaN(Number(text))) throw new Error(`"${shorten(word, 40)}" is not a number.`);
  return Number(text);
}

function parseNumbers(text: string, type: string): Nested {
  const around: Nested[][] = [];
  let list: Nested[] | undefined = [];
  for (const [token] of text.matchAll(/[[\]()]|[^\s,;[\]()]+/g)) {
    if (!list) break;
    if ('[('.includes(token)) {
      around.push(list);
      list = [];
    } else if ('])'.includes(token)) {
      around.at(-1)?.push(list);
      list = around.pop();
    } else {
      list.push(toNumber(token, type));
    }
  }
  if (!list || around.length > 0) throw new Error("the brackets don't match.");
  return list.length === 1 && Array.isArray(list[0]) ? list[0] : list;
}

/** JSON can have commas within a string. */
function parseStrings(text: string): Nested {
  try {
    const list = JSON.parse(text.trimStart().startsWith('[') ? text : `[${text}]`);
    if (list.flat(Infinity).every((item: unknown) => typeof item === 'string')) return list;
  } catch {}
  return text.split(',').map((item) => item.trim());
}

function flatten(nested: Nested): TypedValues {
  if (!Array.isArray(nested)) return { items: [nested], dims: [] };
  const rows = nested.map(flatten);
  const dims = rows[0]?.dims ?? [];
  if (rows.some((row) => row.dims.join() !== dims.join())) throw new Error('the rows are not all of one length.');
  return { items: rows.flatMap(({ items }) => items), dims: [rows.length, ...dims] };
}

export const parseValues = (text: string, type: string) =>
  flatten(type === 'string' ? parseStrings(text) : parseNumbers(text, type));

/** Text that gives the tensor's values again, or none if that would be too long to edit. */
export function valuesText(tensor: Tensor): string {
  const elements: ArrayLike<Item> = elementsOf(tensor);
  const isUniform = Array.prototype.every.call(elements, (item) => item === elements[0]);
  const length = isUniform ? Math.min(elements.length, 1) : elements.length;
  if (length > mostToEdit) return '';
  return Array.from({ length }, (_, index) => exactly(elements[index] as Item, tensor.type)).join(', ');
}
