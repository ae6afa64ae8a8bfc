// What a host such as workerd makes of `import module from 'tenrec/engine.wasm'`.
const { exports } = await (await fetch('/package.json')).json();

export default await WebAssembly.compileStreaming(fetch(`/${exports['./engine.wasm']}`));
