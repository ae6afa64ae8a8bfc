// What every host does with the model. It takes the library as an argument, since each imports that in its own way.

export const dims = [1, 32, 50, 47];
export const pixels = Float32Array.from({ length: 32 * 50 * 47 }, (_, index) => Math.sin(index));

/** A sample of a tensor, with the engine that computed it. */
export const summarize = ({ data }, engine) => ({
  values: [...data.filter((_, index) => index % 39_989 === 0)],
  ...engine,
});

export function runModelSync({ loadSync, tensor }, bytes, module) {
  const model = loadSync(bytes, { module });
  return summarize(model.runSync({ x: tensor(pixels, dims) }).d, model.engine);
}

/** Keeps each model, and so its workers. */
const models = [];

const expansion = { name: 'Tanh', expand: (graph, inputs) => graph.add('Tanh', inputs).outputs };

/** With `expands`, an operator is expanded, for which `load` needs the editor. `file` replaces the source. */
export async function runModel({ load, tensor }, source, { expands, file = source, ...options } = {}) {
  const model = await load(file, expands ? { ...options, ops: [expansion] } : options);
  models.push(model);
  const feeds = { x: tensor(pixels, dims) };
  if (model.engine.threads > 1) {
    // The first run starts the workers, which then need time to arrive, or to fail.
    await model.run(feeds);
    await new Promise((resume) => setTimeout(resume, 500));
  }
  return summarize((await model.run(feeds)).d, { ...model.engine, gpuSteps: model.placement.gpu });
}

/** Opens the model as a graph, and compiles that with a device for one of its nodes. */
export async function runGraph({ Graph, tensor }, source, options) {
  const device = {
    name: 'other',
    supports: (node) => node.op === 'Tanh',
    async compile(part) {
      const model = await part.compile(options);
      return { run: (feeds) => model.runSync(feeds) };
    },
  };
  const graph = await Graph.load(source, options);
  const model = await graph.compile({ ...options, devices: [device] });
  return summarize((await model.run({ x: tensor(pixels, dims) })).d, model.engine);
}

export async function generateInWorker({ loadGenerator }, source, options) {
  const generator = await loadGenerator(source, { ...options, worker: true });
  const { backend } = generator.engine;
  const tokens = [];
  for await (const token of generator.createSequence().generate([1], { maxTokens: 5 })) tokens.push(token);
  generator.dispose();
  return { tokens, backend };
}
