import { loadSync, tensor } from './node_modules/tenrec/dist/index.js';
import { runModelSync } from './run-model.js';

class ModelProcessor extends AudioWorkletProcessor {
  constructor() {
    super();
    this.port.onmessage = ({ data: { bytes, module } }) => {
      try {
        this.port.postMessage(runModelSync({ loadSync, tensor }, bytes, module));
      } catch (error) {
        this.port.postMessage(String(error));
      }
    };
  }

  process() {}
}

registerProcessor('model', ModelProcessor);
