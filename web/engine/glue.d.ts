// The build puts Emscripten's JavaScript here. It instantiates the given module synchronously.
import type { Bindings } from './bindings.js';

export default function createEngine(options: {
  wasmModule: WebAssembly.Module;
  wasmMemory: WebAssembly.Memory;
  locateFile(path: string): string;
}): Bindings;
