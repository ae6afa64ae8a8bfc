// Graphviz's time grows much faster than the graph, so a large graph is cut where it is narrow, into horizontal bands.
import type { Vertex } from './geometry.js';

const leastBandSize = 50;
const mostBandSize = 120;
const mostExits = 16;

export interface Band {
  members: number[];
  /** The vertices, of this band or an earlier one, whose edges are routed on into the next. */
  exits: number[];
}

/** Orders the vertices from top to bottom. One that feeds more edges than it reads lies as low as it can. */
function verticalOrder(vertices: readonly Vertex[], targets: readonly number[][]): number[] {
  const depths: number[] = [];
  const depthOf = (vertex: number) => depths[vertex] as number;
  for (const { sources } of vertices) depths.push(sources.reduce((most, each) => Math.max(most, depthOf(each) + 1), 0));
  for (const [vertex, { sources }] of [...vertices.entries()].reverse()) {
    const below = targets[vertex] ?? [];
    if (below.length < Math.max(sources.length, 1)) continue;
    depths[vertex] = below.reduce((least, each) => Math.min(least, depthOf(each) - 1), Infinity);
  }
  return [...vertices.keys()].sort((a, b) => depthOf(a) - depthOf(b));
}

export function cutIntoBands(vertices: readonly Vertex[]): Band[] {
  const targets = vertices.map((): number[] => []);
  for (const [vertex, { sources }] of vertices.entries()) for (const source of sources) targets[source]?.push(vertex);
  const order = verticalOrder(vertices, targets);

  // A vertex is open from its own position in the order to that of its last target.
  const closings = vertices.map(() => 0);
  for (const [position, vertex] of order.entries()) {
    for (const each of [vertex, ...(vertices[vertex]?.sources ?? [])]) closings[each] = position;
  }
  const closingOf = (vertex: number) => closings[vertex] as number;
  let open = 0;
  const openAfter = order.map((vertex, position) => {
    const closed = [vertex, ...(vertices[vertex]?.sources ?? [])].filter((each) => closingOf(each) === position);
    open += 1 - closed.length;
    return open;
  });

  const bands: Band[] = [];
  for (let start = 0; start < order.length; ) {
    const candidates = openAfter.slice(start + leastBandSize, start + mostBandSize);
    const narrowest = start + leastBandSize + candidates.indexOf(Math.min(...candidates)) + 1;
    const end = order.length - start <= mostBandSize ? order.length : narrowest;
    const members = order.slice(start, end);
    const exits = [...(bands.at(-1)?.exits ?? []), ...members]
      .filter((vertex) => closingOf(vertex) >= end)
      .sort((a, b) => closingOf(a) - closingOf(b))
      .slice(0, mostExits);
    bands.push({ members, exits });
    start = end;
  }
  return bands;
}
