// Takes graphs apart, and puts them together.
import { describe } from '../wording.js';
import { checkList, refuse } from './arguments.js';
import type { Document } from './document.js';
import type { Graph } from './graph.js';
import type { Handle } from './native.js';
import type { Value } from './value.js';
import { placeOf } from './views.js';

function placeOfGraph(graph: Graph) {
  const place = placeOf(graph);
  return place?.kind === 'graph' ? place : refuse(`a Graph is needed, not ${describe(graph)}`);
}

function handleOf(graph: Graph, value: Value | string, role: string): Handle {
  const found =
    typeof value === 'string' ? (graph.value(value) ?? refuse(`the graph has no value named "${value}"`)) : value;
  return placeOfGraph(graph).views.numberOf('value', found, role);
}

export function extractInto(
  part: Document,
  graph: Graph,
  inputs: readonly (Value | string)[],
  outputs: readonly (Value | string)[],
): void {
  const { views, number } = placeOfGraph(graph);
  part.edit(
    'extract',
    views.document.editorFor(part),
    number,
    checkList(inputs, 'the inputs').map((input) => handleOf(graph, input, 'each input')),
    checkList(outputs, 'the outputs').map((output) => handleOf(graph, output, 'each output')),
  );
}
