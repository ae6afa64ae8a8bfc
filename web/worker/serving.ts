// A worker's loop: it answers calls one at a time, in order.
import { orAbort } from '../base/abort.js';
import { causedBy } from '../base/error.js';
import type { Model } from '../running/model.js';
import { buffersIn, type Call, type Reply, statusOf } from './protocol.js';

export type Post = (reply: Reply, transfer: ArrayBuffer[]) => void;
type Method = (argument: unknown, signal: AbortSignal) => unknown;

/**
 * Returns what takes the worker's messages. Each reply has the status of `model`, once there is one. `release` gets each
 * call's argument afterwards, also if the call never had its turn.
 */
export function serve(
  service: object,
  model: () => Model | undefined,
  post: Post,
  release?: (argument: unknown) => void,
): (call: Call) => void {
  const controllers = new Map<number, AbortController>();
  let earlier: Promise<unknown> = Promise.resolve();

  async function answer({ id, method, argument }: Call): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    controllers.set(id, controller);
    try {
      await orAbort(earlier, signal);
      const result = await (service[method as never] as Method)(argument, signal);
      post({ id, result, status: statusOf(model()) }, buffersIn(result));
    } catch (error) {
      const { code, message, node, input } = causedBy(error, 'engine-failed', 'the worker failed');
      post({ id, failure: { code, message, node, input }, isAborted: signal.aborted, status: statusOf(model()) }, []);
    }
    controllers.delete(id);
    release?.(argument);
  }

  return (call) => {
    if (call.method === 'abort') return controllers.get(call.id)?.abort();
    const answered = answer(call);
    earlier = earlier.then(() => answered);
  };
}

/** Has a web worker serve its page. */
export function servePage(start: (post: Post) => (call: Call) => void): void {
  const receive = start((reply, transfer) => postMessage(reply, { transfer }));
  addEventListener('message', ({ data }) => receive(data));
  addEventListener('messageerror', () => {
    throw new Error('a message to it could not be read');
  });
}
