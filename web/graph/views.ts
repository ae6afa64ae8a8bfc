import { describe } from '../base/wording.js';
import { refuse } from './arguments.js';
import type { Document } from './document.js';
import type { Graph } from './graph.js';
import type { Handle, ScopeId } from './native.js';
import type { Node } from './node.js';
import type { Value } from './value.js';

export const scopeOf = (handle: Handle): ScopeId => Math.floor(handle / 2 ** 32);

/** How each kind of view is made. It is passed in, as their modules need this one. */
export interface ViewMakers {
  graph(views: Views, scope: ScopeId): Graph;
  node(views: Views, handle: Handle): Node;
  value(views: Views, handle: Handle): Value;
}

interface Place {
  kind: keyof ViewMakers;
  views: Views;
  number: number;
}

/** A view's place in the engine, which is none of its users' business. */
export const place = Symbol('place');

/** The objects through which a script sees one document. Each thing has one, so they compare with `===`. */
export class Views {
  readonly document: Document;
  readonly #makers: ViewMakers;
  readonly #made = { graph: new Map(), node: new Map(), value: new Map() };

  private constructor(document: Document, makers: ViewMakers) {
    this.document = document;
    this.#makers = makers;
  }

  /** The main graph of a new document, once `fill` has given that a model. */
  static open(document: Document, makers: ViewMakers, fill?: (document: Document) => void): Graph {
    try {
      fill?.(document);
    } catch (error) {
      document.dispose();
      throw error;
    }
    return new Views(document, makers).graph(0);
  }

  /** Opens a document that can share this one's constants. */
  sibling(fill: (document: Document) => void): Graph {
    return Views.open(this.document.createSibling(), this.#makers, fill);
  }

  graph = (scope: ScopeId): Graph => this.#view('graph', scope);
  node = (handle: Handle): Node => this.#view('node', handle);
  value = (handle: Handle): Value => this.#view('value', handle);
  /** The arrays of a node's slots hold null for those that it leaves out. */
  slot = (handle: Handle | null): Value => (handle === null ? (null as never) : this.value(handle));

  /** The number of a view of this document. `role` says what it was given as. */
  numberOf(kind: 'node' | 'value', view: unknown, role: string): Handle {
    const found = placeOf(view);
    if (found?.kind !== kind) {
      const hint = found?.kind === 'node' ? ". Take one of the node's outputs" : '';
      refuse(`${role} must be a ${kind} of the graph, not ${found ? `a ${found.kind}` : describe(view)}${hint}`);
    }
    if (found.views !== this) refuse(`${kind} "${(view as Node).name}" belongs to another graph`);
    return found.number;
  }

  slotNumberOf(view: unknown, role: string): Handle | null {
    return view === null ? null : this.numberOf('value', view, role);
  }

  #view<Kind extends keyof ViewMakers>(kind: Kind, number: number): ReturnType<ViewMakers[Kind]> {
    const made = this.#made[kind];
    if (!made.has(number)) {
      const view = this.#makers[kind](this, number);
      made.set(number, Object.defineProperty(view, place, { value: { kind, views: this, number } satisfies Place }));
    }
    return made.get(number);
  }
}

export function placeOf(view: unknown): Place | undefined {
  return Object(view)[place];
}

export const locate = (view: Graph | Node | Value) => placeOf(view) as Place;
