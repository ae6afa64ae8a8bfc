// Emscripten puts this inside the factory. The engine then starts synchronously from the module that it is handed, so
// it needs no fetch, URL or file system of its own.
instantiateSync = (_file, imports) => [new WebAssembly.Instance(Module.wasmModule, imports), Module.wasmModule];

// The rest serves conversions.cpp.
Module.fail = (code, message, node, input) => {
  Module.failure = { code, message: `${message}.`, node, input };
};

Module.onRuntimeInitialized = () => {
  _malloc = Module.allocate;
};

Module.copyBytes = (from, to) => {
  try {
    if (!to) return from.slice();
    to.set(from);
    return to;
  } catch {
    return undefined;
  }
};
