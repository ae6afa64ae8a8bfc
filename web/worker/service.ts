// The worker's side of a model that is loaded with `worker: true`.
import { outcomeOf } from '../base/outcome.js';
import { close, tensorOfPosted } from '../image/posted.js';
import type { OpenGpu } from '../running/backend.js';
import type { Feeds } from '../running/inputs.js';
import type { Model } from '../running/model.js';
import type { State } from '../running/state.js';
import { FileTaker } from './file-taker.js';
import type { Call, FileService, PostedRun, Service } from './protocol.js';
import { type Post, serve } from './serving.js';

let model: Model;
/** A state that could not be made or reset throws the reason on each use, since nobody waited to hear it. */
const states = new Map<number, () => State>();

const setState = (id: number, make: () => State) => void states.set(id, outcomeOf(make));
const stateOf = (id: number) => (states.get(id) as () => State)();
const chosenState = (id: number | undefined) => (id === undefined ? undefined : stateOf(id));

function closePictures(argument: unknown): void {
  for (const [, { source }] of (argument as Partial<PostedRun> | undefined)?.pictures ?? []) close(source);
}

async function feedsOf({ feeds, pictures }: PostedRun): Promise<Feeds> {
  let all = feeds;
  for (const [name, picture] of pictures) all = { ...all, [name]: await tensorOfPosted(picture) };
  return all;
}

const running: Omit<Service, keyof FileService | 'start'> = {
  run: async (run, signal) =>
    model.run(await feedsOf(run), { outputs: run.outputs, state: chosenState(run.state), signal }),
  profile: async (run, signal) => model.profile(await feedsOf(run), { state: chosenState(run.state), signal }),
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

/** Returns what takes the worker's messages. */
export function serveModel(post: Post, openGpu?: OpenGpu): (call: Call) => void {
  const files = new FileTaker((loaded) => {
    model = loaded;
  }, openGpu);
  const service: Service = { ...files.service, ...running, start: (compiling) => files.start(compiling) };
  return serve(service, () => model, post, closePictures);
}
