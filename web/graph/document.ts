import type { NativeEditor } from '../bindings.js';
import { Engine } from '../engine.js';
import { compileEngine, type EngineOptions } from '../engine-module.js';
import { TenrecError } from '../error.js';
import type { EditorFunctions } from './native.js';

type FunctionName = keyof EditorFunctions;

/** The instance of the engine that all graphs share. */
interface Workshop {
  engine: Engine;
  numbers: Map<string, number>;
  documents: number;
}

let workshop: Workshop | undefined;

/** A heap never shrinks, so the instance goes with its last graph. */
function release({ shop, editor }: { shop: Workshop; editor: NativeEditor }): void {
  if (!shop.engine.hasCrashed) editor.delete();
  if (--shop.documents === 0 && workshop === shop) workshop = undefined;
}

let forgotten: FinalizationRegistry<Parameters<typeof release>[0]> | undefined;

/** One model in the engine. Its graphs, nodes and values all hold it, and it is freed when the last of them is. */
export class Document {
  /** Goes up with every call that may have changed something, so that views can keep what they have read. */
  revision = 0;
  readonly #shop: Workshop;
  #editor: NativeEditor | undefined;
  #whyDisposed = '';

  private constructor(shop: Workshop) {
    this.#shop = shop;
    this.#editor = shop.engine.call(() => new shop.engine.bindings.Editor());
    shop.documents++;
    forgotten ??= new FinalizationRegistry(release);
    forgotten.register(this, { shop, editor: this.#editor }, this);
  }

  /** The options choose the same build as a model's, so that a page fetches only one. */
  static async create(options: EngineOptions | undefined): Promise<Document> {
    const module = await compileEngine(options);
    if (!workshop || workshop.engine.hasCrashed) {
      const engine = new Engine(module, { threads: 1 });
      const numbers = new Map(engine.bindings.editorFunctions().map((name, number) => [name, number]));
      workshop = { engine, numbers, documents: 0 };
    }
    return new Document(workshop);
  }

  /** Another in the same instance, which can therefore share this one's constants. */
  createSibling(): Document {
    return new Document(this.#shop);
  }

  get editor(): NativeEditor {
    if (!this.#editor) throw new TenrecError('disposed', this.#whyDisposed);
    return this.#editor;
  }

  /** The editor, for a function of `other` that reads this document. */
  editorFor(other: Document): NativeEditor {
    const { editor } = this;
    if (this.#shop === other.#shop) return editor;
    throw new TenrecError('engine-failed', 'the engine crashed, and this graph must be loaded again.');
  }

  read<Name extends FunctionName>(
    name: Name,
    ...args: Parameters<EditorFunctions[Name]>
  ): ReturnType<EditorFunctions[Name]> {
    const { editor } = this;
    const { engine, numbers } = this.#shop;
    return engine.call(() => editor.call(numbers.get(name) as number, args)) as ReturnType<EditorFunctions[Name]>;
  }

  edit<Name extends FunctionName>(
    name: Name,
    ...args: Parameters<EditorFunctions[Name]>
  ): ReturnType<EditorFunctions[Name]> {
    this.revision++;
    try {
      return this.read(name, ...args);
    } catch (error) {
      // Undoing needs memory too, and `optimize` keeps no way back, so the graph may be half edited.
      if ((error as TenrecError).code === 'out-of-memory')
        this.dispose('an edit ran out of memory, and the graph must be loaded again.');
      throw error;
    }
  }

  dispose(reason = 'the graph has been disposed.'): void {
    if (!this.#editor) return;
    this.#whyDisposed = reason;
    forgotten?.unregister(this);
    release({ shop: this.#shop, editor: this.#editor });
    this.#editor = undefined;
    this.revision++;
  }
}
