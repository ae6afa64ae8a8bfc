// The worker's side of a model that is loaded with `worker: true`.
import { orAbort } from '../base/abort.js';
import { causedBy } from '../base/error.js';
import { host } from '../base/host.js';
import type { OpenFile } from '../base/open-file.js';
import { heaps } from '../engine/heap-count.js';
import { openChunks } from '../files/memory-files.js';
import type { ModelReader } from '../files/model-files.js';
import { Compiler } from '../running/compiler.js';
import type { Model } from '../running/model.js';
import type { State } from '../running/state.js';
import { buffersIn, type Call, type PostedFile, type Reply, type Service, type Status } from './protocol.js';

let reader: ModelReader<Model>;
let model: Model;
const files: OpenFile[] = [];
/** A state that could not be made or reset throws the reason on each use, since nobody waited to hear it. */
const states = new Map<number, () => State>();

async function open(posted: PostedFile): Promise<OpenFile> {
  const { name } = posted;
  try {
    const file = 'chunks' in posted ? openChunks(posted.chunks, name) : await host.openLocal?.(posted.path);
    files.push(file as OpenFile);
    return { ...(file as OpenFile), name };
  } catch (error) {
    throw causedBy(error, 'fetch-failed', `${name} could not be read`);
  }
}

function setState(id: number, make: () => State): void {
  try {
    const state = make();
    states.set(id, () => state);
  } catch (error) {
    states.set(id, () => {
      throw error;
    });
  }
}

const stateOf = (id: number) => (states.get(id) as () => State)();
const chosenState = (id: number | undefined) => (id === undefined ? undefined : stateOf(id));

const service: Service = {
  start({ module, threadUse, options, heapCount }) {
    heaps.count = heapCount;
    reader = new Compiler(module, threadUse, options, []).unpaced();
  },
  read: async (file) => reader.read(await open(file)),
  attach: async ({ location, file }) => reader.attach(location, await open(file)),
  finish() {
    model = reader.finish();
    for (const file of files) file.close?.();
    const { inputs, outputs, metadata } = model;
    return { inputs, outputs, metadata, chunks: files.splice(0).map(({ chunks }) => chunks ?? []) };
  },
  run: ({ feeds, outputs, state }, signal) => model.run(feeds, { outputs, state: chosenState(state), signal }),
  profile: ({ feeds, state }, signal) => model.profile(feeds, { state: chosenState(state), signal }),
  createState: ({ state, initial }) => setState(state, () => model.createState(initial)),
  cloneState: ({ state, original }) => setState(state, () => stateOf(original).clone()),
  readState: (state) => stateOf(state).read(),
  resetState: (id) =>
    setState(id, () => {
      const state = stateOf(id);
      state.reset();
      return state;
    }),
  disposeState(id) {
    const getState = states.get(id);
    states.delete(id);
    getState?.().dispose();
  },
};

function status(): Status | undefined {
  try {
    return model && { engine: model.engine, memory: model.memory, stateUsage: model.stateUsage };
  } catch {
    return undefined;
  }
}

/** Returns what takes the worker's messages. */
export function serveModel(post: (reply: Reply, transfer: ArrayBuffer[]) => void): (call: Call) => void {
  const controllers = new Map<number, AbortController>();
  let earlier: Promise<unknown> = Promise.resolve();

  async function answer({ id, method, argument }: Extract<Call, { argument: unknown }>): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    controllers.set(id, controller);
    try {
      await orAbort(earlier, signal);
      const result = await service[method](argument as never, signal);
      post({ id, result, status: status() }, buffersIn(result));
    } catch (error) {
      const { code, message, node, input } = causedBy(error, 'engine-failed', 'the worker failed');
      post({ id, failure: { code, message, node, input }, isAborted: signal.aborted, status: status() }, []);
    }
    controllers.delete(id);
  }

  return (call) => {
    if (call.method === 'abort') return controllers.get(call.id)?.abort();
    const answered = answer(call);
    earlier = earlier.then(() => answered);
  };
}
