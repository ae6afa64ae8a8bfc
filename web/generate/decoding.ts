// The side of a generator that has the models: on the caller's thread, or in a worker.
import { orAbort } from '../base/abort.js';
import { outcomeOf } from '../base/outcome.js';
import { canGiveWay, clock, giveWay, slice } from '../base/pacing.js';
import type { Feeds } from '../running/inputs.js';
import { Cursor } from './cursor.js';
import type { Pipeline } from './pipeline.js';
import { checkedToken, penalised, type Sampling, sample } from './sampling.js';

interface Request {
  sequence: number;
  tokens: number[];
}

/** The caller numbers the sequences. Calls take effect in order. */
export interface Decoding {
  create(argument: { sequence: number; feeds: Feeds }): Promise<void>;
  clone(argument: { sequence: number; original: number }): Promise<void>;
  release(sequence: number): Promise<void>;
  /** The logits of the next token. */
  predict(request: Request, signal?: AbortSignal): Promise<Float32Array>;
  /** The next token. With `readsAhead`, the model goes on to read that while the caller is still being told. */
  next(request: Request & { sampling: Sampling; readsAhead: boolean }, signal?: AbortSignal): Promise<number>;
}

export function decodingWith(pipeline: Pipeline): Decoding {
  /** Nobody waits for a cursor to be made, so one that couldn't be throws the reason on each use. */
  const cursors = new Map<number, () => Cursor>();
  const cursorOf = (sequence: number) => (cursors.get(sequence) as () => Cursor)();
  let earlier: Promise<unknown> = Promise.resolve();
  let turnEnd = 0;

  function inTurn<Result>(work: () => Result | Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const result = earlier.then(work);
    earlier = result.catch(() => {});
    return orAbort(result, signal);
  }

  async function predict(
    { sequence, tokens }: Request,
    signal?: AbortSignal,
    sampling?: Sampling,
  ): Promise<Float32Array | number> {
    // A run gives way only if it is long, and a loop of short ones would keep timers and the page from their turn.
    if (canGiveWay && clock() > turnEnd) {
      await new Promise<void>(giveWay);
      turnEnd = clock() + slice;
    }
    signal?.throwIfAborted();
    return cursorOf(sequence).predict(tokens, signal, sampling);
  }

  return {
    create: ({ sequence, feeds }) =>
      inTurn(
        () =>
          void cursors.set(
            sequence,
            outcomeOf(() => new Cursor(pipeline, { feeds })),
          ),
      ),
    clone: ({ sequence, original }) =>
      inTurn(
        () =>
          void cursors.set(
            sequence,
            outcomeOf(() => cursorOf(original).clone()),
          ),
      ),
    release: (sequence) =>
      inTurn(() => {
        const getCursor = cursors.get(sequence);
        cursors.delete(sequence);
        getCursor?.().dispose();
      }),
    predict: (request, signal) =>
      inTurn(async () => ((await predict(request, signal)) as Float32Array).slice(), signal),
    async next(request, signal) {
      const { sequence, tokens, sampling, readsAhead } = request;
      const { repetitionPenalty } = sampling;
      const next = await inTurn(() => predict(request, signal, sampling), signal);
      const token =
        typeof next === 'number'
          ? checkedToken(next)
          : sample(
              repetitionPenalty === 1 ? next : penalised(next, tokens, repetitionPenalty),
              sampling,
              tokens.length,
            );
      // If this fails, so will the call that needs it.
      if (readsAhead)
        inTurn(() => predict({ sequence, tokens: [...tokens, token] }, undefined, sampling)).catch(() => {});
      return token;
    },
  };
}
