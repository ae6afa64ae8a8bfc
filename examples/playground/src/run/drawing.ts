// Strokes on the pad, and the picture that a model is given of them.
import { boundsOf, centreOf, type Point } from '../layout/geometry.js';

export type Stroke = readonly Point[];

/** The pad's side, in the units of its strokes. */
export const padSize = 100;

const sampleStrokes = [
  ['52 18 34 22 27 50 33 80 52 84 70 74 73 44 66 19 48 18'],
  ['53 17 51 50 48 83'],
  ['30 32 38 16 64 16 72 38 50 62 26 81 26 81 50 79 75 80'],
  ['32 25 48 14 70 22 66 42 45 48 45 48 70 52 73 76 50 87 29 77'],
  ['42 17 34 42 25 60 25 60 76 59', '64 26 62 56 61 85'],
  ['71 18 38 19 38 19 33 48 33 48 56 40 74 56 68 80 46 86 29 77'],
  ['63 16 42 28 29 60 36 85 62 85 73 64 58 48 32 60'],
  ['27 21 74 20 74 20 56 48 44 85'],
  ['52 48 30 36 34 16 66 15 70 35 50 48 28 62 32 85 68 85 72 62 52 48'],
  ['69 28 56 14 32 20 29 44 52 52 69 32 69 32 66 60 59 86'],
];

function parseStroke(text: string): Stroke {
  return Array.from(text.matchAll(/(\d+) (\d+)/g), ([, x, y]) => ({ x: Number(x), y: Number(y) }));
}

/** A way to write each digit, for those who can't or won't draw. */
export const sampleDigits: readonly (readonly Stroke[])[] = sampleStrokes.map((strokes) => strokes.map(parseStroke));

/** SVG path data that rounds each corner, unless its point is given twice. */
export function pathOf(strokes: readonly Stroke[]): string {
  const pieces = strokes.flatMap((stroke) =>
    stroke.map(({ x, y }, index) => {
      const next = stroke[index + 1] ?? { x, y };
      return `${index === 0 ? `M${x} ${y}` : ''}Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
    }),
  );
  return pieces.join('');
}

/** White on black, centred, and filling 20 parts in 28, as the digits of MNIST are. */
export function renderDrawing(strokes: readonly Stroke[]): OffscreenCanvas {
  const [side, ink, pen] = [112, 80, 10];
  const canvas = new OffscreenCanvas(side, side);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.fillRect(0, 0, side, side);

  const bounds = boundsOf(strokes.flat());
  const centre = centreOf(bounds);
  const scale = (ink - pen) / Math.max(bounds.right - bounds.left, bounds.bottom - bounds.top, padSize / 5);
  context.setTransform(scale, 0, 0, scale, side / 2 - centre.x * scale, side / 2 - centre.y * scale);
  Object.assign(context, { strokeStyle: 'white', lineWidth: pen / scale, lineCap: 'round', lineJoin: 'round' });
  context.stroke(new Path2D(pathOf(strokes)));
  return canvas;
}
