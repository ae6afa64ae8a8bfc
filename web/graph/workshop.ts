// The instance of the editor that all graphs share, and the freeing of what they hold there.

import { canGiveWay } from '../base/pacing.js';
import { Reclaimer, type Usage, worthCollecting } from '../base/reclaimer.js';
import { Engine } from '../engine/engine.js';
import type { EditorBindings, NativeEditor } from './native.js';

export interface Workshop {
  module: WebAssembly.Module;
  engine: Engine;
  numbers: Map<string, number>;
  /** An editor without a model, for questions about the whole heap. */
  gauge: NativeEditor;
  documents: number;
}

/** The copies of one model's files. They lie outside the heap, which holds them for as long as any graph needs them. */
interface Files {
  bytes: number;
  users: number;
}

/** In milliseconds. A graph may be dropped some time after it was made, so the delay grows until it is the longest. */
const firstIdleDelay = 1000;
const longestIdleDelay = 64_000;

let current: Workshop | undefined;
let fileBytes = 0;
/** What has been released, and goes back to the system with the next collection. */
let releasedBytes = 0;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

function measure(): Usage {
  const shop = current?.engine.hasCrashed ? undefined : current;
  const inHeap = shop?.engine.call(() => shop.gauge.call(shop.numbers.get('bytesInUse') as number, [])) ?? 0;
  return { bytes: fileBytes + (inHeap as number), limit: Infinity };
}

let reclaimer: Reclaimer<Holdings> | undefined;

export function graphReclaimer(): Reclaimer<Holdings> {
  reclaimer ??= new Reclaimer((holdings) => holdings.release(), measure, { expectsDrops: true });
  return reclaimer;
}

/** An application that does nothing gives the collector no cause to run. */
function collectWhenIdle(delay = firstIdleDelay): void {
  if (!canGiveWay) return;
  clearTimeout(idleTimer);
  idleTimer = setTimeout(async () => {
    if (current && delay < longestIdleDelay) collectWhenIdle(4 * delay);
    // The smallest graph keeps the whole heap, however little of that is in use.
    const heldBytes = fileBytes + (current?.engine.heap.byteLength ?? 0);
    if (heldBytes >= worthCollecting) await graphReclaimer().collect();
    if (releasedBytes < worthCollecting) return;
    releasedBytes = 0;
    await graphReclaimer().collect();
  }, delay);
  Object(idleTimer).unref?.();
}

const bindingsOf = (engine: Engine) => engine.bindings as EditorBindings;
const createEditor = (engine: Engine) => engine.call(() => new (bindingsOf(engine).Editor)());

export function openWorkshop(module: WebAssembly.Module): Workshop {
  if (!current || current.engine.hasCrashed) {
    const engine = new Engine(module, { threads: 1 });
    const numbers = new Map(
      bindingsOf(engine)
        .editorFunctions()
        .map((name, number) => [name, number]),
    );
    current = { module, engine, numbers, gauge: createEditor(engine), documents: 0 };
  }
  return current;
}

/** What one document holds. It outlives a document that is dropped, until that has been collected. */
export class Holdings {
  readonly shop: Workshop;
  readonly editor: NativeEditor;
  readonly #ownFiles: Files = { bytes: 0, users: 1 };
  readonly #files = new Set([this.#ownFiles]);

  constructor(shop: Workshop) {
    this.shop = shop;
    this.editor = createEditor(shop.engine);
    shop.documents++;
    collectWhenIdle();
  }

  addFile(bytes: number): void {
    this.#ownFiles.bytes += bytes;
    fileBytes += bytes;
  }

  /** For a document that may have taken some of the other's constants. */
  shareFilesOf(other: Holdings): void {
    for (const files of other.#files) {
      if (files.bytes === 0 || this.#files.has(files)) continue;
      this.#files.add(files);
      files.users++;
    }
  }

  release(): void {
    const { shop } = this;
    if (!shop.engine.hasCrashed) this.editor.delete();
    for (const files of this.#files) {
      if (--files.users > 0) continue;
      fileBytes -= files.bytes;
      releasedBytes += files.bytes;
    }
    collectWhenIdle();
    // A heap never shrinks, so the instance goes with its last graph.
    if (--shop.documents > 0) return;
    releasedBytes += shop.engine.heap.byteLength;
    shop.engine.retire(false);
    if (current === shop) current = undefined;
  }
}
