export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A box to lay out. Its sources are the indices of boxes before it. */
export interface Vertex extends Size {
  sources: readonly number[];
}

export interface Edge extends Bounds {
  from: number;
  to: number;
  /** SVG path data. */
  line: string;
  arrow: string;
  /** False for an edge that takes the direct way, behind whatever lies there. */
  isRouted: boolean;
}

export interface Layout {
  boxes: Bounds[];
  edges: Edge[];
  bounds: Bounds;
}

export const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

export const centreOf = ({ left, top, right, bottom }: Bounds): Point => ({
  x: (left + right) / 2,
  y: (top + bottom) / 2,
});

export const overlap = (a: Bounds, b: Bounds) =>
  a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;

export function boundsOf(points: readonly Point[]): Bounds {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const { x, y } of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.right = Math.max(bounds.right, x);
    bounds.bottom = Math.max(bounds.bottom, y);
  }
  return bounds;
}
