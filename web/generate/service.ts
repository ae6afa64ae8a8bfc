// The worker's side of a generator that is loaded with `worker: true`.
import type { OpenGpu } from '../running/backend.js';
import type { Model } from '../running/model.js';
import { FileTaker } from '../worker/file-taker.js';
import type { Call } from '../worker/protocol.js';
import { type Post, serve } from '../worker/serving.js';
import { type Decoding, decodingWith } from './decoding.js';
import { type Part, Pipeline } from './pipeline.js';
import type { GeneratorService } from './protocol.js';

/** Returns what takes the worker's messages. */
export function serveGenerator(post: Post, openGpu?: OpenGpu): (call: Call) => void {
  let pipeline: Pipeline;
  let part: Part;
  let latest: Model | undefined;
  const files = new FileTaker((model) => {
    latest = model;
    pipeline.add(part, model);
  }, openGpu);
  const loading: Omit<GeneratorService, keyof Decoding> = {
    ...files.service,
    open({ hints, lastPart }) {
      pipeline = new Pipeline(hints, lastPart);
      Object.assign(loading, decodingWith(pipeline));
    },
    start(compiling) {
      part = compiling.part;
      return files.start(compiling, pipeline.adapterFor(part));
    },
    vocabularySize: () => pipeline.vocabularySize,
  };
  return serve(loading, () => latest, post);
}
