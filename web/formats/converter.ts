// Shows a TFLite or .ort file as ONNX, through a module that only such a file makes a page download.
import { causedBy, TenrecError } from '../base/error.js';
import type { ByteSource, OpenFile } from '../base/open-file.js';
import type { Bindings } from '../engine/bindings.js';
import { compileOnce } from '../engine/engine-module.js';
import createEngine from '../engine/glue.js';
import { Heap } from '../engine/heap.js';
import { unreadFile } from '../files/memory-files.js';

/** See bindings/converter/converter.cpp. */
interface NativeConverter {
  convert(file: ByteSource): { name: string; size: number }[];
  read(file: number, offset: number, size: number): Uint8Array;
}

interface Instance {
  bindings: Bindings;
  native: NativeConverter;
  heap: Heap;
}

// Bundlers copy a file that is named in exactly this form.
const url = () => new URL('../converter.wasm', import.meta.url);

export const compileConverter = () => compileOnce({ name: 'converter', url });

const bytesInPiece = 2 ** 18;

function instantiate(module: WebAssembly.Module): Instance {
  const heap = new Heap({ shared: false });
  try {
    const bindings = createEngine({ wasmModule: module, wasmMemory: heap.memory, locateFile: (path) => path });
    Object.assign(bindings, { growHeap: (bytes: number) => heap.grow(bytes) });
    return { bindings, heap, native: new (Object(bindings).Converter)() };
  } catch (error) {
    heap.drop();
    throw causedBy(error, 'engine-failed', 'the converter could not start');
  }
}

/** One file's conversion, in an instance of its own. Weights pass from that file to whoever reads these. */
export class Conversion {
  /** The first fault, since the `read` of a file can only return false. */
  failure: TenrecError | undefined;
  #instance: Instance | undefined;

  constructor(module: WebAssembly.Module) {
    this.#instance = instantiate(module);
  }

  /** The model, and then its external data, named by location. */
  convert({ name, size, read }: OpenFile): [OpenFile, ...OpenFile[]] {
    const watched = (offset: number, target: Uint8Array) => {
      if (!read(offset, target)) this.failure ??= unreadFile(name);
      return !this.failure;
    };
    const files = this.#call((native) => native.convert({ name, size, read: watched }));
    if (!files) throw this.failure;
    return files.map(
      (file, index): OpenFile => ({ ...file, read: (offset, target) => this.#read(index, offset, target) }),
    ) as [OpenFile];
  }

  close(): void {
    this.#instance?.heap.drop();
    this.#instance = undefined;
  }

  #read(file: number, offset: number, target: Uint8Array): boolean {
    for (let done = 0; done < target.length; done += bytesInPiece) {
      const piece = this.#call((native) =>
        native.read(file, offset + done, Math.min(target.length - done, bytesInPiece)),
      );
      if (!piece) return false;
      target.set(piece, done);
    }
    return true;
  }

  #call<Result>(action: (native: NativeConverter) => Result): Result | undefined {
    if (!this.#instance || this.failure) return undefined;
    const { bindings, native } = this.#instance;
    try {
      const result = action(native);
      const { failure } = bindings;
      if (!failure) return result;
      this.failure ??= new TenrecError(failure.code, failure.message, failure);
    } catch (error) {
      this.failure = causedBy(error, 'engine-failed', 'the converter crashed');
    }
    return undefined;
  }
}
