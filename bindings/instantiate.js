// Emscripten puts this inside the factory. The engine then starts synchronously from the module that it is handed, so
// it needs no fetch, URL or file system of its own.
instantiateSync = (_file, imports) => [new WebAssembly.Instance(Module['wasmModule'], imports), Module['wasmModule']];

Module['fail'] = (failure) => {
  Module['failure'] = failure;
};
