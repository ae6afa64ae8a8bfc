// Takes graphs apart, and puts them together.
import { classOf, describe } from '../base/wording.js';
import { checkList, checkName, refuse } from './arguments.js';
import type { Document } from './document.js';
import type { Graph } from './graph.js';
import type { Handle } from './native.js';
import type { Value } from './value.js';
import { placeOf } from './views.js';

export interface AppendOptions {
  /** What the other graph's inputs read, by their names: values of this one, or their names. The rest become inputs. */
  connect?: Readonly<Record<string, Value | string>>;
  /** Goes in front of the names of its nodes and values. A name that is taken also gets a number. */
  prefix?: string;
}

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

export function append(
  graph: Graph,
  other: Graph,
  { connect = {}, prefix = '' }: AppendOptions,
): Record<string, Value> {
  const { views, number: scope } = placeOfGraph(graph);
  const theirs = placeOfGraph(other);
  if (theirs.number !== 0) refuse("a subgraph can't be appended. Extract a graph from it first");
  if (classOf(connect) !== 'Object') refuse(`option "connect" must be an object, not ${describe(connect)}`);
  const connections = Object.entries(connect);
  const inputNamed = (name: string) =>
    other.value(name) ?? refuse(`"${name}" is not an input of the graph that is appended`);
  const names = other.outputs.map(({ name }) => name);
  const copies = views.document.edit(
    'append',
    scope,
    theirs.views.document.editorFor(views.document),
    connections.map(([name]) => handleOf(other, inputNamed(name), 'an input')),
    connections.map(([name, source]) => handleOf(graph, source, `what "${name}" reads`)),
    prefix === '' ? '' : checkName(prefix, 'the prefix'),
  );
  return Object.fromEntries(copies.map((copy, index) => [names[index], views.value(copy)]));
}
