// Lays out one band. Graphviz is given numbers only, never a model's text.
import type { Viz } from '@viz-js/viz';
import type { Band } from './bands.js';
import type { Point, Vertex } from './geometry.js';

const pointsPerInch = 72;
/** Routing more in one band takes seconds, so each box then keeps only the edges from its latest sources. */
const mostEdges = 480;

export const boxId = (vertex: number) => `box${vertex}`;
/** Where a vertex's edges come in at the top of a band, and where they leave at the bottom. */
export const entryId = (vertex: number) => `entry${vertex}`;
export const exitId = (vertex: number) => `exit${vertex}`;
export const edgeId = (from: string, to: string) => `${from} -> ${to}`;

/** Coordinates start at the band's top left corner. */
export interface BandLayout {
  height: number;
  centres: Map<string, Point>;
  /** Cubic Bézier curves: a start, and three points for each. */
  curves: Map<string, Point[]>;
}

function toDot(vertices: readonly Vertex[], { members, exits }: Band, entries: readonly number[]): string {
  const origins = new Map<number, string>([
    ...entries.map((vertex) => [vertex, entryId(vertex)] as const),
    ...members.map((vertex) => [vertex, boxId(vertex)] as const),
  ]);
  const edge = (from: number, to: string, weight: number) =>
    origins.has(from) ? `${edgeId(origins.get(from) as string, to)} [weight=${weight}]` : '';
  const edgeCount = members.reduce((count, vertex) => count + (vertices[vertex] as Vertex).sources.length, 0);
  const edgesEach = edgeCount > mostEdges ? Math.floor(mostEdges / members.length) : Infinity;
  const boxes = members.flatMap((vertex) => {
    const { width, height, sources } = vertices[vertex] as Vertex;
    // The edge from the latest source is kept straight, so that a skip connection is what bends.
    const latestFirst = sources.toSorted((a, b) => b - a).slice(0, edgesEach);
    return [
      `${boxId(vertex)} [width=${width / pointsPerInch} height=${height / pointsPerInch}]`,
      ...latestFirst.map((source, index) => edge(source, boxId(vertex), index === 0 ? 8 : 1)),
    ];
  });
  const row = (rank: string, ids: string[]) => `{ rank=${rank} node [shape=point width=0 height=0] ${ids.join(' ')} }`;
  return `digraph {
    graph [ranksep=0.36 nodesep=0.3 nslimit=8 mclimit=0.5]
    node [shape=box fixedsize=true label=""]
    edge [arrowhead=none]
    ${row('source', entries.map(entryId))}
    ${row('sink', exits.map(exitId))}
    ${[...boxes, ...exits.map((vertex) => edge(vertex, exitId(vertex), 1))].join('\n')}
  }`;
}

export function layOutBand(viz: Viz, vertices: readonly Vertex[], band: Band, entries: readonly number[]): BandLayout {
  const text = viz.renderString(toDot(vertices, band, entries), { format: 'plain' });
  const layout: BandLayout = { height: 0, centres: new Map(), curves: new Map() };
  for (const line of text.split('\n')) {
    const [kind, first = '', second = '', ...rest] = line.split(' ');
    const pixels = (field: string | undefined) => Number(field) * pointsPerInch;
    const point = (x?: string, y?: string) => ({ x: pixels(x), y: layout.height - pixels(y) });
    if (kind === 'graph') layout.height = pixels(rest[0]);
    if (kind === 'node') layout.centres.set(first, point(second, rest[0]));
    if (kind === 'edge') {
      const curve = Array.from({ length: Number(rest[0]) }, (_, n) => point(rest[2 * n + 1], rest[2 * n + 2]));
      layout.curves.set(edgeId(first, second), curve);
    }
  }
  return layout;
}
