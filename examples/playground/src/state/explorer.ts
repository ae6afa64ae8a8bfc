import { batch, computed, signal } from '@preact/signals';
import type { Layout, Vertex } from '../layout/geometry.js';
import { toVertex } from '../layout/labels.js';
import { type Box, type ModelDescription, mainScope, type Place, type Scope } from '../model/description.js';
import { Remote } from '../remote.js';
import { Task } from './task.js';

/** Which graph is shown, its layout, and the box that is selected in it. */
export class Explorer {
  readonly scopes: ModelDescription['scopes'];
  readonly layingOut = new Task();
  readonly scopeIndex = signal(mainScope);
  readonly selection = signal<number | undefined>(undefined);
  readonly scope = computed(() => this.scopes[this.scopeIndex.value] as Scope);
  readonly #layouts = signal<ReadonlyMap<number, Layout>>(new Map());
  readonly layout = computed(() => this.#layouts.value.get(this.scopeIndex.value));
  readonly #worker = new Remote<Vertex[], Layout, number>(
    () => new Worker(new URL('../layout/layout.worker.ts', import.meta.url), { type: 'module' }),
  );
  readonly #nodes = new Map<string, Place>();

  constructor({ scopes }: ModelDescription) {
    this.scopes = scopes;
    for (const [scope, { boxes }] of scopes.entries()) {
      for (const [box, { id }] of boxes.entries()) {
        if (id !== undefined) this.#nodes.set(id, { scope, box });
      }
    }
    this.layOut();
  }

  boxAt({ scope, box }: Place): Box {
    return this.scopes[scope]?.boxes[box] as Box;
  }

  placeOfNode(id: string): Place | undefined {
    return this.#nodes.get(id);
  }

  /** Boxes by their operator, their name, or the name of a value that they make or of a constant that they read. */
  search(query: string): Place[] {
    const wanted = query.trim().toLowerCase();
    if (!wanted) return [];
    const [exact, partial]: [Place[], Place[]] = [[], []];
    for (const [scope, { boxes }] of this.scopes.entries()) {
      for (const [box, { title, name, inputs, outputs }] of boxes.entries()) {
        const values = [...outputs, ...inputs.filter(({ source }) => source === undefined)];
        const words = [title, name, ...values.map((value) => value.name)].map((word) => word.toLowerCase());
        if (words.includes(wanted)) exact.push({ scope, box });
        else if (words.some((word) => word.includes(wanted))) partial.push({ scope, box });
      }
    }
    return [...exact, ...partial];
  }

  show(scope: number, box?: number): void {
    const isAnother = scope !== this.scopeIndex.value;
    batch(() => {
      this.scopeIndex.value = scope;
      this.selection.value = box;
    });
    if (isAnother) this.layOut();
  }

  layOut(): void {
    const scope = this.scopeIndex.value;
    const label = 'Laying out the graph';
    this.layingOut.start(label, async (signal) => {
      if (this.layout.value) return;
      const layout = await this.#worker.call(this.scope.value.boxes.map(toVertex), signal, (share) => {
        this.layingOut.report({ label, share });
      });
      this.#layouts.value = new Map(this.#layouts.value).set(scope, layout);
    });
  }

  close(): void {
    this.layingOut.cancel();
    this.#worker.stop();
  }
}
