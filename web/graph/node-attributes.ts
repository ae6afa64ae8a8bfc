import type { NativeAttribute } from '../engine/bindings.js';
import { type AttributeValue, readAttribute } from '../running/attributes.js';
import { type AttributeInput, checkName, toNativeAttribute } from './arguments.js';
import type { Graph } from './graph.js';
import type { Handle, NativeSubgraph } from './native.js';
import { placeOf, scopeOf, type Views } from './views.js';

export function toAttributeOrSubgraph(
  views: Views,
  name: string,
  value: AttributeInput | Graph,
): NativeAttribute | NativeSubgraph {
  const place = placeOf(value);
  if (place?.kind !== 'graph') return toNativeAttribute(name, value as AttributeInput);
  return {
    name: checkName(name, "a subgraph's name"),
    editor: place.views.document.editorFor(views.document),
    scope: place.number,
  };
}

/** A node's attributes, by the names that ONNX's specification gives them. */
export class NodeAttributes implements Iterable<[string, AttributeValue | Graph]> {
  readonly #views: Views;
  readonly #node: Handle;

  /** @internal */
  constructor(views: Views, node: Handle) {
    this.#views = views;
    this.#node = node;
  }

  /** undefined where the node has none, even if the operator has a default. Editing a subgraph edits the node. */
  get<Result extends AttributeValue | Graph = AttributeValue | Graph>(name: string): Result | undefined {
    const found = this.#views.document.read('attribute', this.#node, String(name));
    return (typeof found === 'number' ? this.#views.graph(found) : found && readAttribute(found)) as Result | undefined;
  }

  has(name: string): boolean {
    return this.keys().includes(name);
  }

  keys(): string[] {
    return this.#views.document.read('attributeNames', this.#node);
  }

  /** Refuses a name or a type of value that the operator doesn't take. The node gets a copy of a graph. */
  set(name: string, value: AttributeInput | Graph): void {
    this.#views.document.edit(
      'setAttribute',
      scopeOf(this.#node),
      this.#node,
      toAttributeOrSubgraph(this.#views, name, value),
    );
  }

  /** False if there was none. */
  remove(name: string): boolean {
    return this.#views.document.edit('removeAttribute', scopeOf(this.#node), this.#node, String(name));
  }

  *[Symbol.iterator](): Iterator<[string, AttributeValue | Graph]> {
    for (const name of this.keys()) {
      const value = this.get(name);
      if (value !== undefined) yield [name, value];
    }
  }
}
