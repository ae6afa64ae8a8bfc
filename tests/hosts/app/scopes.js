// Runs the model in each global scope that a page can start.
import { compileEngine } from './node_modules/tenrec/dist/index.js';

const nextMessage = (port) =>
  new Promise((resolve, reject) => {
    port.onmessage = ({ data }) => resolve(data);
    port.onerror = reject;
  });

const scopes = {
  worker: () => nextMessage(new Worker('worker.js', { type: 'module' })),

  async serviceWorker() {
    await navigator.serviceWorker.register('service-worker.js', { type: 'module' });
    (await navigator.serviceWorker.ready).active.postMessage('run');
    return nextMessage(navigator.serviceWorker);
  },

  async worklet() {
    const context = new OfflineAudioContext(1, 128, 48_000);
    await context.audioWorklet.addModule('worklet.js');
    const { port } = new AudioWorkletNode(context, 'model');
    port.postMessage({ bytes: await (await fetch('model.onnx')).arrayBuffer(), module: await compileEngine() });
    return nextMessage(port);
  },
};

globalThis.run = (scope) => scopes[scope]();
