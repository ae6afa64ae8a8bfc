import { causedBy, TenrecError } from '../base/error.js';
import type { ModelWorker, StartModelWorker } from '../base/host.js';
import { countHeap, uncountHeap } from '../engine/heap-count.js';
import type { Call, Reply, Service, Status } from './protocol.js';

export function listenTo(
  worker: Worker,
  onMessage: (reply: never) => void,
  onFailure: (error: unknown) => void,
): Worker {
  worker.onmessage = ({ data }) => onMessage(data as never);
  worker.onmessageerror = () => onFailure('its message could not be read');
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure(event.message ?? 'its script did not load');
  };
  return worker;
}

type ArgumentOf<Method> = Method extends (argument: infer Argument, signal: never) => unknown ? Argument : never;
type ResultOf<Method> = Method extends (...all: never) => infer Result ? Awaited<Result> : never;

let forgotten: FinalizationRegistry<() => void> | undefined;

interface Pending {
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/** Starts a worker, and makes calls on it. */
export class Channel<Methods = Service> {
  /** As of the last reply. */
  status: Status | undefined;
  readonly #worker: ModelWorker;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #isReleased = false;
  #end: TenrecError | undefined;

  constructor(start: StartModelWorker) {
    try {
      this.#worker = start(
        (reply: Reply) => this.#receive(reply),
        (error) => this.close(causedBy(error, 'engine-failed', "the model's worker failed")),
      );
    } catch (error) {
      throw causedBy(error, 'engine-failed', "the model's worker could not start");
    }
    this.#worker.unref?.();
    countHeap(this);
  }

  /** Posts the call at once, or throws. The worker decides whether an abort came in time, as it has the state. */
  call<Method extends keyof Methods & string>(
    method: Method,
    argument: ArgumentOf<Methods[Method]>,
    transfer: object[] = [],
    signal?: AbortSignal,
  ): Promise<ResultOf<Methods[Method]>> {
    if (this.#end) throw this.#end;
    const id = ++this.#lastId;
    this.#post({ id, method, argument }, transfer);
    this.#worker.ref?.();
    const abort = () => this.#post({ id, method: 'abort' }, []);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    return new Promise<Reply>((resolve, reject) => this.#pending.set(id, { resolve, reject }))
      .finally(() => signal?.removeEventListener('abort', abort))
      .then(({ result, failure, isAborted }) => {
        if (isAborted) throw signal?.reason;
        if (failure) throw new TenrecError(failure.code, failure.message, failure);
        return result as ResultOf<Methods[Method]>;
      });
  }

  /** Ends the worker. Pending and later calls fail with the first reason given. */
  close(reason = new TenrecError('disposed', 'the model has been disposed.')): void {
    this.#end ??= reason;
    this.#worker.terminate();
    uncountHeap(this);
    for (const { reject } of this.#pending.values()) reject(this.#end);
    this.#pending.clear();
  }

  /** Ends the worker once `owner` has been collected and the pending calls are answered. */
  releaseWith(owner: object): void {
    forgotten ??= new FinalizationRegistry((release) => release());
    forgotten.register(owner, this.#release.bind(this));
  }

  #release(): void {
    this.#isReleased = true;
    if (this.#pending.size === 0) this.close();
  }

  #post(call: Call, transfer: object[]): void {
    try {
      this.#worker.postMessage(call, transfer as ArrayBuffer[]);
    } catch (error) {
      const code = call.method === 'start' ? 'engine-failed' : 'invalid-input';
      throw causedBy(error, code, "a value could not be sent to the model's worker");
    }
  }

  #receive(reply: Reply): void {
    this.status = reply.status ?? this.status;
    this.#pending.get(reply.id)?.resolve(reply);
    this.#pending.delete(reply.id);
    if (this.#pending.size === 0) this.#worker.unref?.();
    if (this.#isReleased) this.#release();
  }
}
