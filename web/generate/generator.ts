import { Resource } from '../base/disposable.js';
import { TenrecError } from '../base/error.js';
import { Reclaimer } from '../base/reclaimer.js';
import { classOf, describe } from '../base/wording.js';
import type { Feeds } from '../running/inputs.js';
import type { EngineInfo, MemoryUse } from '../running/model.js';
import { copyFeeds } from '../running/values.js';
import type { Backing } from './backing.js';
import { releaseSequence, Sequence, type SequenceOwner } from './sequence.js';

/** A loaded language or speech model, which makes sequences. */
export class TokenGenerator extends Resource {
  /** undefined if the model's file doesn't tell. */
  readonly vocabularySize: number | undefined;
  readonly #owner: SequenceOwner;
  readonly #hasEncoder: boolean;
  #backing: Backing | undefined;

  /** @internal */
  constructor(backing: Backing, described: { vocabularySize: number | undefined; hasEncoder: boolean }) {
    super();
    this.#backing = backing;
    this.#hasEncoder = described.hasEncoder;
    this.vocabularySize = described.vocabularySize;
    this.#owner = {
      decoding: () => this.#use().decoding,
      vocabularySize: described.vocabularySize,
      isInWorker: backing.isInWorker,
      lastId: 0,
      reclaimer: new Reclaimer(
        (id) => releaseSequence(this.#owner, id),
        () => this.#backing?.status()?.stateUsage ?? { bytes: 0, limit: Infinity },
      ),
    };
  }

  get engine(): EngineInfo {
    return this.#status().engine;
  }

  /** Of the decoder, which has the sequences' caches. */
  get memory(): MemoryUse {
    return { ...this.#status().memory };
  }

  /** `encoderFeeds` are the inputs of the encoder, if there is one. It runs once, when the sequence first generates. */
  createSequence(encoderFeeds?: Feeds): Sequence {
    const { decoding } = this.#use();
    if (this.#hasEncoder && classOf(encoderFeeds) !== 'Object') {
      throw new TenrecError(
        'invalid-input',
        `a sequence needs an object with the encoder's inputs, not ${describe(encoderFeeds)}.`,
      );
    }
    if (!this.#hasEncoder && encoderFeeds !== undefined) {
      throw new TenrecError('invalid-input', 'the generator has no encoder to feed. Give the prompt to generate().');
    }
    const feeds = copyFeeds(encoderFeeds ?? {});
    return new Sequence(this.#owner, (sequence) => decoding.create({ sequence, feeds }));
  }

  /** Releases the models, and the sequences with them. */
  dispose(): void {
    this.#backing?.close();
    this.#backing = undefined;
  }

  #status() {
    const status = this.#use().status();
    if (!status) throw new TenrecError('engine-failed', 'the engine crashed, and this generator must be loaded again.');
    return status;
  }

  #use(): Backing {
    if (!this.#backing) throw new TenrecError('disposed', 'the generator has been disposed.');
    return this.#backing;
  }
}
