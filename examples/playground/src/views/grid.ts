// Lays a tensor of any rank out in rows and columns.
import { elementCount } from '../format.js';

export interface Cell {
  row: number;
  column: number;
}

export class Grid {
  readonly rows: number;
  readonly columns: number;
  readonly #dims: readonly number[];
  /** The last long axis runs across, unless it is the only one: a vector reads better downwards. */
  readonly #across: number;

  constructor(dims: readonly number[]) {
    const last = dims.findLastIndex((size) => size > 1);
    this.#dims = dims;
    this.#across = dims.findIndex((size) => size > 1) < last ? last : -1;
    this.columns = dims[this.#across] ?? 1;
    this.rows = elementCount(dims) / this.columns;
  }

  /** The index of a row's elements, as NumPy would have it, such as "0, 2, :". */
  rowName(row: number): string {
    let rest = row * this.columns;
    const index = this.#dims.toReversed().map((size) => {
      const place = rest % size;
      rest = Math.floor(rest / size);
      return place;
    });
    return index
      .reverse()
      .map((place, axis) => (axis === this.#across ? ':' : place))
      .join(', ');
  }

  /** The cell of a typed index, which may leave out its first axes. One number counts the elements. */
  find(text: string): Cell | undefined {
    const index =
      text
        .replaceAll(':', '0')
        .match(/[^\s,[\]]+/g)
        ?.map(Number) ?? [];
    const sizes = index.length === 1 ? [this.rows * this.columns] : this.#dims.slice(-index.length);
    const isInside = (place: number, axis: number) =>
      Number.isInteger(place) && place >= 0 && place < (sizes[axis] ?? 0);
    if (index.length === 0 || !index.every(isInside)) return undefined;
    const offset = index.reduce((sum, place, axis) => sum * (sizes[axis] as number) + place, 0);
    return { row: Math.floor(offset / this.columns), column: offset % this.columns };
  }
}
