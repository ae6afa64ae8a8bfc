// Says in a line what a value holds.
import type { Tensor, Value } from 'tenrec';
import { elementsOf, isTensor } from '../elements.js';
import { counted, formatShape } from './quantities.js';
import { cyan, dim, type Line } from './text.js';

const shownElements = 4;
const longestString = 24;

export function formatElement(element: number | bigint | string, type = 'float32'): string {
  if (typeof element === 'string')
    return JSON.stringify(element.length > longestString ? `${element.slice(0, longestString)}…` : element);
  if (type === 'bool') return String(element !== 0);
  if (typeof element === 'bigint' || !type.includes('float')) return String(element);
  const rounded = Number(element.toPrecision(4));
  const isModerate = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e7);
  return isModerate ? String(rounded) : Number(element.toPrecision(3)).toExponential();
}

function describeElements(value: Tensor): Line {
  const elements = elementsOf(value);
  const format = (element: number | bigint | string) => formatElement(element, value.type);
  if (elements.length <= shownElements || value.type === 'string') {
    const first = Array.from<number | bigint | string, string>(elements.slice(0, shownElements), format);
    return elements.length > shownElements ? `${first.join(' ')} …` : first.join(' ');
  }
  let [least, most, sum, nans]: [number | bigint, number | bigint, number, number] = [Infinity, -Infinity, 0, 0];
  for (const element of elements as Iterable<number | bigint>) {
    if (Number.isNaN(element)) nans++;
    else sum += Number(element);
    if (element < least) least = element;
    if (element > most) most = element;
  }
  if (nans === elements.length) return 'all NaN';
  const mean = formatElement(sum / (elements.length - nans));
  const spread =
    least === most ? `all ${format(least)}` : [`${format(least)} to ${format(most)}`, dim(`, mean ${mean}`)];
  return [spread, nans > 0 ? `, but for ${counted(nans, 'NaN')}` : ''];
}

/** Three cells of a table: the type, the shape and the contents. */
export function describeValue(value: Value): [Line, Line, Line] {
  if (value === null) return [cyan('optional'), '', 'empty'];
  if (isTensor(value)) return [cyan(value.type), formatShape(value.dims), describeElements(value)];
  if (value instanceof Map) {
    const entries = [...value]
      .slice(0, shownElements)
      .map((entry) => entry.map((part) => formatElement(part)).join(': '));
    return [cyan('map'), `of ${value.size}`, entries.join(', ') + (value.size > shownElements ? ' …' : '')];
  }
  const first = value.slice(0, 1).map((item) => [dim('first:'), describeValue(item).map((cell) => [' ', cell])]);
  return [cyan('sequence'), `of ${value.length}`, first];
}
