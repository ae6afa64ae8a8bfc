// One script serves models and generators on the GPU, so that a bundler makes one copy of the kernels for both.
import { serveGenerator } from './generate/service.js';
import type { OpenGpu } from './running/backend.js';
import type { Call } from './worker/protocol.js';
import { serveModel } from './worker/service.js';
import type { Post } from './worker/serving.js';

/** Returns what takes the worker's messages. Only a generator starts with the call `open`. */
export function serveOnGpu(post: Post, openGpu: OpenGpu): (call: Call) => void {
  let receive: ((call: Call) => void) | undefined;
  return (call) => {
    receive ??= (call.method === 'open' ? serveGenerator : serveModel)(post, openGpu);
    receive(call);
  };
}
