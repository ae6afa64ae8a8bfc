// Scrolling over more rows and columns than a page could hold: only those in view exist.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clamp } from '../../layout/geometry.js';
import type { Cell, Grid } from '../../views/grid.js';

/** Browsers cap an element's size. Beyond this a pixel of the scroll bar is more than a pixel of the table. */
const longestScroll = 1_000_000;

export interface Metrics {
  rowHeight: number;
  columnWidth: number;
  /** Of the column that names the rows. The row that names the columns is as high as any. */
  headWidth: number;
}

function axisOf(count: number, size: number, room: number) {
  const shown = clamp(Math.floor(room / size), 1, count);
  const last = Math.max(count - shown, 0);
  const scroll = Math.min(last * size, longestScroll);
  return { shown, last, scroll, pixelsPerStep: scroll / last || size };
}

export function useWindow({ rows, columns }: Grid, { rowHeight, columnWidth, headWidth }: Metrics) {
  const scroller = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width: 0, height: 0 });
  const [wanted, setWanted] = useState<Cell>({ row: 0, column: 0 });
  const down = axisOf(rows, rowHeight, room.height - rowHeight);
  const across = axisOf(columns, columnWidth, room.width - headWidth);
  const inside = ({ row, column }: Cell) => ({ row: clamp(row, 0, down.last), column: clamp(column, 0, across.last) });
  const first = inside(wanted);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() => setRoom({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  function moveTo(cell: Cell) {
    const { row, column } = inside(cell);
    setWanted({ row, column });
    scroller.current?.scrollTo(column * across.pixelsPerStep, row * down.pixelsPerStep);
  }

  /** A place that the scroll bar is too coarse for stays, until the bar moves away from it. */
  function onScroll() {
    const { scrollTop, scrollLeft } = scroller.current as HTMLElement;
    const follow = (step: number, pixels: number, { pixelsPerStep, scroll, last }: typeof down) => {
      if (Math.abs(step * pixelsPerStep - pixels) < 1) return step;
      return pixels > scroll - 1 ? last : Math.round(pixels / pixelsPerStep);
    };
    setWanted(({ row, column }) => ({ row: follow(row, scrollTop, down), column: follow(column, scrollLeft, across) }));
  }

  /** With a coarse scroll bar, the wheel would skip rows. */
  function onWheel(event: WheelEvent) {
    if (Math.max(down.scroll, across.scroll) < longestScroll || event.ctrlKey) return;
    event.preventDefault();
    const steps = (pixels: number, size: number) => Math.sign(pixels) * Math.ceil(Math.abs(pixels) / size);
    const isDown = Math.abs(event.deltaY) > Math.abs(event.deltaX);
    if (isDown) moveTo({ ...first, row: first.row + steps(event.deltaY, rowHeight) });
    else moveTo({ ...first, column: first.column + steps(event.deltaX, columnWidth) });
  }

  function onKeyDown(event: KeyboardEvent) {
    const [byRows, byColumns] =
      {
        ArrowUp: [-1, 0],
        ArrowDown: [1, 0],
        ArrowLeft: [0, -1],
        ArrowRight: [0, 1],
        PageUp: [-down.shown, 0],
        PageDown: [down.shown, 0],
        Home: [-rows, -columns],
        End: [rows, columns],
      }[event.key] ?? [];
    if (byRows === undefined || byColumns === undefined) return;
    event.preventDefault();
    moveTo({ row: first.row + byRows, column: first.column + byColumns });
  }

  const range = (start: number, length: number) => Array.from({ length }, (_, offset) => start + offset);
  return {
    rows: range(first.row, down.shown),
    columns: range(first.column, across.shown),
    room,
    extent: { width: room.width + across.scroll, height: room.height + down.scroll },
    scrollerProps: { ref: scroller, onScroll, onWheel, onKeyDown },
    moveTo,
  };
}
