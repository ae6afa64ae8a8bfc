// Stacks the bands, and joins each edge's pieces across them.
import type { Viz } from '@viz-js/viz';
import { cutIntoBands } from './bands.js';
import { type Bounds, boundsOf, centreOf, type Edge, type Layout, type Point, type Vertex } from './geometry.js';
import { boxId, edgeId, entryId, exitId, layOutBand } from './graphviz.js';

const arrowLength = 6;

/** Continues a curve with another, by way of a bend from the end of one to the start of the other. */
function join(upper: readonly Point[], lower: readonly Point[]): Point[] {
  const [end, start] = [upper.at(-1), lower[0]];
  if (!end || !start) return [...lower];
  const y = (end.y + start.y) / 2;
  return [...upper, { x: end.x, y }, { x: start.x, y }, ...lower];
}

function toEdge(from: number, to: number, curve: Point[], isRouted: boolean): Edge {
  const text = (points: Point[]) => points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(' ');
  const [before, tip] = curve.slice(-2) as [Point, Point];
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const barbs = [angle - 0.5, angle + 0.5].map((turn) => ({
    x: tip.x - arrowLength * Math.cos(turn),
    y: tip.y - arrowLength * Math.sin(turn),
  }));
  const line = `M${text(curve.slice(0, 1))}C${text(curve.slice(1))}`;
  return { from, to, line, arrow: `M${text([tip, ...barbs])}Z`, isRouted, ...boundsOf(curve) };
}

const directCurve = (from: Bounds, to: Bounds) =>
  join([{ x: centreOf(from).x, y: from.bottom }], [{ x: centreOf(to).x, y: to.top }]);

const mean = (values: number[]) => values.reduce((sum, value) => sum + value / values.length, 0);

export function layOut(viz: Viz, vertices: readonly Vertex[], report: (share: number) => void): Layout {
  const boxes = Array<Bounds>(vertices.length);
  const edges: Edge[] = [];
  /** The way so far of each vertex whose edges come down into the next band. */
  let trunks = new Map<number, Point[]>();
  let bottom = 0;

  const bands = cutIntoBands(vertices);
  for (const [index, band] of bands.entries()) {
    const { height, centres, curves } = layOutBand(viz, vertices, band, [...trunks.keys()]);
    const offsets = [...trunks].map(([from, way]) => (way.at(-1)?.x ?? 0) - (centres.get(entryId(from))?.x ?? 0));
    const left = mean(offsets);
    const top = bottom + offsets.reduce((gap, offset) => Math.max(gap, Math.abs(offset - left) / 4), 16);
    const placed = ({ x, y }: Point) => ({ x: x + left, y: y + top });
    const route = (from: number, to: string) => {
      const trunk = trunks.get(from);
      const curve = curves.get(edgeId(trunk ? entryId(from) : boxId(from), to));
      return curve && join(trunk ?? [], curve.map(placed));
    };

    for (const to of band.members) {
      const { width, height, sources } = vertices[to] as Vertex;
      const { x, y } = placed(centres.get(boxId(to)) as Point);
      const box = { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
      boxes[to] = box;
      for (const from of sources) {
        const curve = route(from, boxId(to));
        edges.push(toEdge(from, to, curve ?? directCurve(boxes[from] as Bounds, box), curve !== undefined));
      }
    }
    const ways = band.exits.map((from) => [from, route(from, exitId(from))] as const);
    trunks = new Map(ways.flatMap(([from, way]) => (way ? [[from, way]] : [])));
    bottom = top + height;
    report((index + 1) / bands.length);
  }

  const corners = [...boxes, ...edges].flatMap(({ left, top, right, bottom }) => [
    { x: left, y: top },
    { x: right, y: bottom },
  ]);
  return { boxes, edges, bounds: boundsOf(corners.length > 0 ? corners : [{ x: 0, y: 0 }]) };
}
