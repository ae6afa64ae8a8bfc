// Draws a graph in Graphviz's DOT language.
import { formatDims } from '../base/wording.js';
import { checkList } from './arguments.js';
import type { Graph } from './graph.js';
import type { Node } from './node.js';
import { NodeAttributes } from './node-attributes.js';
import type { Value } from './value.js';
import { placeOf, type Views } from './views.js';

type DrawnPartition = readonly { device: { name: string } | null; nodes: readonly Node[] }[];

export interface DotOptions {
  /** Colours the nodes by device, where null is the CPU. */
  partition?: DrawnPartition | null;
}

const cpuColour = '#eeeeee';
const deviceColours = ['#a6cee3', '#fdbf6f', '#b2df8a', '#cab2d6', '#fb9a99', '#ffff99'];

/** Past the chosen few, hues go round by the golden angle. */
const deviceColour = (index: number) => deviceColours[index] ?? `${((index * 0.382) % 1).toFixed(3)} 0.35 0.95`;

/** What Graphviz would take for markup is escaped, and what can't be seen is spelt out. */
function escapeCharacter(character: string): string {
  if (character === '&') return '&amp;';
  if (character === '"' || character === '\\') return `\\${character}`;
  const code = character.charCodeAt(0).toString(16);
  return code.length > 2 ? `\\\\u${code.padStart(4, '0')}` : `\\\\x${code.padStart(2, '0')}`;
}

/** Graphviz limits the length of a quoted string, but joins any number of them. */
function quoted(line: string): string {
  const escaped = (part: string) =>
    part.replace(/[&"\\\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu, escapeCharacter);
  return (line.match(/.{1,1000}/gsu) ?? []).map(escaped).join('" + "');
}

const label = (...lines: string[]) => `label="${lines.map(quoted).join('\\n')}"`;

class Drawing {
  readonly #statements = ['node [shape=box, fontname="sans-serif"]', 'edge [fontname="sans-serif", fontsize=10]'];
  /** They come last, since an edge within a cluster would pull both of its ends in. */
  readonly #edges: string[] = [];
  readonly #sources = new Map<Value, { id: string; type: string }>();
  readonly #ids = new Map<Node, string>();
  readonly #colours = new Map<Node, string>();
  readonly #views: Views;
  #count = 0;

  constructor(views: Views) {
    this.#views = views;
  }

  /** Also draws the legend. */
  colour(partition: DrawnPartition): void {
    const colours = new Map<object | null, string>();
    let devices = 0;
    for (const part of checkList(partition, 'option "partition"')) {
      const device = part?.device ?? null;
      const colour = colours.get(device) ?? (device ? deviceColour(devices++) : cpuColour);
      if (!colours.has(device))
        this.#add(`${label(device ? String(device.name) : 'CPU')}, shape=note, style=filled, fillcolor="${colour}"`);
      colours.set(device, colour);
      for (const node of checkList(part?.nodes, 'the nodes of each part')) {
        this.#views.numberOf('node', node, 'each node of the partition');
        this.#colours.set(node, colour);
      }
    }
  }

  /** Returns the ids of its outputs. */
  draw(graph: Graph): string[] {
    for (const input of graph.inputs) this.#sourceOf(input);
    for (const node of graph.nodes) this.#drawNode(node);
    return graph.outputs.map((output) => {
      const id = this.#add(`${label(output.name)}, shape=ellipse, peripheries=2`);
      this.#connect(output, id);
      return id;
    });
  }

  toString(): string {
    return `digraph {\n${this.#statements.concat(this.#edges).join('\n')}\n}\n`;
  }

  #add(attributes: string): string {
    const id = `n${this.#count++}`;
    this.#statements.push(`${id} [${attributes}]`);
    return id;
  }

  /** One call of the engine, where each of the value's getters would make one. */
  #typeOf(value: Value): string {
    const { type, dims } = this.#views.document.read('valueInfo', this.#views.numberOf('value', value, 'a value'));
    return `${type}${dims ? formatDims(dims) : ''}`;
  }

  /** A value that no drawn node makes has an ellipse of its own. */
  #sourceOf(value: Value) {
    const source = this.#sources.get(value) ?? {
      id: this.#add(`${label(value.name)}, shape=ellipse`),
      type: this.#typeOf(value),
    };
    this.#sources.set(value, source);
    return source;
  }

  #connect(value: Value, to: string): void {
    const { id, type } = this.#sourceOf(value);
    this.#edges.push(`${id} -> ${to} [${label(type)}]`);
  }

  #drawNode(node: Node): void {
    const handle = this.#views.numberOf('node', node, 'a node');
    const { op, domain, name } = this.#views.document.read('nodeIdentity', handle);
    const lines = [domain ? `${domain}.${op}` : op, name];
    const flowing: Value[] = [];
    for (const input of node.inputs) {
      if (input === null) continue;
      if (this.#sources.has(input) || input.kind !== 'constant') flowing.push(input);
      else lines.push(`${input.name}: ${this.#typeOf(input)}`);
    }
    const colour = this.#colours.get(node);
    const id = this.#add(label(...lines) + (colour ? `, style=filled, fillcolor="${colour}"` : ''));
    this.#ids.set(node, id);
    for (const input of flowing) this.#connect(input, id);
    for (const earlier of node.runsAfter) this.#edges.push(`${this.#ids.get(earlier)} -> ${id} [style=dashed]`);
    for (const output of node.outputs) if (output) this.#sources.set(output, { id, type: this.#typeOf(output) });

    // Reading a Constant's attribute would copy its tensor.
    for (const [attribute, subgraph] of op === 'Constant' ? [] : new NodeAttributes(this.#views, handle)) {
      if (placeOf(subgraph)?.kind !== 'graph') continue;
      this.#statements.push(`subgraph cluster_${this.#count++} {`, label(`${name}: ${attribute}`));
      for (const output of this.draw(subgraph as Graph)) this.#edges.push(`${output} -> ${id} [style=dotted]`);
      this.#statements.push('}');
    }
  }
}

export function toDot(views: Views, graph: Graph, partition: DrawnPartition | null | undefined): string {
  const drawing = new Drawing(views);
  if (partition) drawing.colour(partition);
  drawing.draw(graph);
  return drawing.toString();
}
