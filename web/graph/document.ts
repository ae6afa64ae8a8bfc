import { TenrecError } from '../base/error.js';
import type { ByteSource, OpenFile } from '../base/open-file.js';
import type { EngineOptions } from '../engine/engine-module.js';
import { inMemory } from '../files/memory-files.js';
import { compileEditor } from './editor-module.js';
import type { EditorFunctions, NativeEditor } from './native.js';
import { graphReclaimer, Holdings, openWorkshop, type Workshop } from './workshop.js';

type FunctionName = keyof EditorFunctions;

/** One model in the engine. Its graphs, nodes and values all hold it, and it is freed when the last of them is. */
export class Document {
  /** Goes up with every call that may have changed something, so that views can keep what they have read. */
  revision = 0;
  /** The only way to the heap, so that a disposed graph doesn't keep that alive. */
  #holdings: Holdings | undefined;
  #whyDisposed = '';

  private constructor(shop: Workshop) {
    this.#holdings = new Holdings(shop);
    graphReclaimer().watch(this, this.#holdings);
  }

  static async create(options: EngineOptions | undefined): Promise<Document> {
    const module = await compileEditor(options ?? {});
    graphReclaimer().review();
    await graphReclaimer().waiting;
    return new Document(openWorkshop(module));
  }

  /** Another in the same instance, which can therefore share this one's constants. */
  createSibling(): Document {
    const holdings = this.#use();
    graphReclaimer().review();
    const sibling = new Document(holdings.shop);
    sibling.#use().shareFilesOf(holdings);
    return sibling;
  }

  get editor(): NativeEditor {
    return this.#use().editor;
  }

  /** The editor's, which runs models too. */
  get module(): WebAssembly.Module {
    return this.#use().shop.module;
  }

  /** The editor, for a function of `other` that reads this document. */
  editorFor(other: Document): NativeEditor {
    const [ours, theirs] = [this.#use(), other.#use()];
    if (ours.shop !== theirs.shop)
      throw new TenrecError('engine-failed', 'the engine crashed, and this graph must be loaded again.');
    theirs.shareFilesOf(ours);
    return ours.editor;
  }

  /** A copy for the engine. Weights stay outside it until they are needed, which may be after the file has changed. */
  keep(file: OpenFile): ByteSource {
    const holdings = this.#use();
    const copy = inMemory(file);
    holdings.addFile(copy.size);
    return copy;
  }

  read<Name extends FunctionName>(
    name: Name,
    ...args: Parameters<EditorFunctions[Name]>
  ): ReturnType<EditorFunctions[Name]> {
    const { editor, shop } = this.#use();
    const number = shop.numbers.get(name) as number;
    return shop.engine.call(() => editor.call(number, args)) as ReturnType<EditorFunctions[Name]>;
  }

  edit<Name extends FunctionName>(
    name: Name,
    ...args: Parameters<EditorFunctions[Name]>
  ): ReturnType<EditorFunctions[Name]> {
    this.revision++;
    try {
      return this.read(name, ...args);
    } catch (error) {
      // The last resort, should undoing have needed more memory than was set aside for it.
      if ((error as TenrecError).code === 'out-of-memory' && this.read('isTorn'))
        this.dispose('an edit ran out of memory, and the graph must be loaded again.');
      throw error;
    }
  }

  dispose(reason = 'the graph has been disposed.'): void {
    if (!this.#holdings) return;
    this.#whyDisposed = reason;
    graphReclaimer().forget(this);
    this.#holdings.release();
    this.#holdings = undefined;
    this.revision++;
  }

  #use(): Holdings {
    if (!this.#holdings) throw new TenrecError('disposed', this.#whyDisposed);
    return this.#holdings;
  }
}
