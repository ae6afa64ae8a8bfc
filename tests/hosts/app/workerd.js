import { load, loadSync, tensor } from 'tenrec';
import module from 'tenrec/engine.wasm';
import { Graph } from 'tenrec/graph';
import { runGraph, runModel, runModelSync } from './run-model.js';

export default {
  async fetch(request, { model }) {
    if (!request.url.endsWith('/run')) return new Response(null, { status: 404 });
    return Response.json([
      await runModel({ load, tensor }, model, { module }),
      runModelSync({ loadSync, tensor }, model, module),
      await runModel({ load, tensor }, model, { module, expands: true }),
      await runGraph({ Graph, tensor }, model, { module }),
    ]);
  },
};
