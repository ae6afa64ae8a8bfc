import { useState } from 'preact/hooks';
import { exactly, formatDims } from '../../format.js';
import type { Labels } from '../../model/labels.js';
import type { Part } from '../../run/summary.js';
import { type Cell, Grid } from '../../views/grid.js';
import { useWindow } from './use-window.js';

const rowHeight = 24;
const digitWidth = 7.2;
const padding = 16;

/** In characters. */
function longestElement({ tensor: { type }, statistics }: Part, names?: Labels['names']): number {
  if (names || type === 'string' || type === 'float64' || !statistics) return 22;
  if (type.includes('float')) return 12;
  return Math.max(5, ...[statistics.least, statistics.greatest].map((bound) => String(bound).length + 1));
}

export function TableView({ name, part, names }: { name: string; part: Part; names?: Labels['names'] }) {
  const { tensor, elements, keys } = part;
  const grid = new Grid(tensor.dims);
  const rowName = (row: number) => keys?.[row] ?? grid.rowName(row);
  const headWidth = padding + (keys ? 16 : rowName(grid.rows - 1).length) * (digitWidth - 1.5);
  const columnWidth = padding / 2 + longestElement(part, names) * digitWidth;
  const view = useWindow(grid, { rowHeight, columnWidth, headWidth });
  const [index, setIndex] = useState('');
  const found = grid.find(index);

  function goTo(text: string) {
    setIndex(text);
    const cell = grid.find(text);
    if (cell) view.moveTo(cell);
  }

  function cellAt({ row, column }: Cell) {
    const element = elements[row * grid.columns + column];
    const text =
      element === undefined ? '' : `${exactly(element, tensor.type)} ${names?.get(Number(element)) ?? ''}`.trim();
    return (
      <td key={column} title={text} class={row === found?.row && column === found.column ? 'found' : undefined}>
        {text}
      </td>
    );
  }

  return (
    <>
      <div
        class={(view.columns.at(-1) ?? 0) < grid.columns - 1 ? 'table goes-on' : 'table'}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keys.
        tabIndex={0}
        style={{ '--rows': grid.rows + 1, '--row': `${rowHeight}px` }}
        {...view.scrollerProps}
      >
        <div style={{ width: `${view.extent.width}px`, height: `${view.extent.height}px` }}>
          <table aria-label={`Elements of ${name}`} style={{ width: `${view.room.width}px` }}>
            <thead>
              <tr>
                <th style={{ width: `${headWidth}px` }}>{keys ? 'Key' : tensor.dims.length > 0 && 'Index'}</th>
                {view.columns.map((column) => (
                  <th key={column} scope="col">
                    {grid.columns > 1 ? column : 'Value'}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {view.rows.map((row) => (
                <tr key={row}>
                  <th scope="row">{rowName(row)}</th>
                  {view.columns.map((column) => cellAt({ row, column }))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      {elements.length > view.rows.length * view.columns.length && (
        <input
          type="text"
          aria-label="Go to an index"
          aria-invalid={index.trim() !== '' && !found}
          placeholder={`Go to an index, up to ${formatDims(tensor.dims.map((size) => size - 1))}`}
          value={index}
          onInput={({ currentTarget }) => goTo(currentTarget.value)}
        />
      )}
    </>
  );
}
