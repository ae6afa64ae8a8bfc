// Adds up how far the files of one load have come.
import { TenrecError } from './error.js';

/** In bytes, after any decompression. */
export interface LoadProgress {
  /** Never falls. It equals `total` in the last report, and only there. */
  loaded: number;
  /** undefined while a file's size is unknown. It grows when the model turns out to have external data. */
  total: number | undefined;
}

/** Counts for one file. */
export interface Meter {
  /** Begins an attempt to read it. */
  expect(size: number | undefined): void;
  add(count: number): void;
  end(size: number): void;
}

/** The engine refuses a larger model file, so there is no use in downloading one. */
const largestModelFile = 2 ** 31;

export class ProgressReport {
  readonly #onProgress: ((progress: LoadProgress) => void) | undefined;
  readonly #load: AbortController;
  /** The bytes of each file that are still to come, or NaN. */
  readonly #remaining: number[] = [];
  #loaded = 0;

  constructor(onProgress: ((progress: LoadProgress) => void) | undefined, load: AbortController) {
    this.#onProgress = onProgress;
    this.#load = load;
  }

  /** The first is the model's own. */
  addFile(): Meter {
    const remaining = this.#remaining;
    const file = remaining.push(Number.NaN) - 1;
    let isStreamed = false;
    let arrived = 0;
    const checkSize = (size: number) => {
      if (file > 0 || !(size > largestModelFile)) return;
      this.#load.abort(new TenrecError('limit', `there are more than ${largestModelFile} bytes in the model file.`));
    };
    return {
      expect(size = Number.NaN) {
        checkSize(size);
        isStreamed = true;
        arrived = 0;
        remaining[file] = size;
      },
      add: (count) => {
        arrived += count;
        checkSize(arrived);
        this.#loaded += count;
        const left = (remaining[file] as number) - count;
        remaining[file] = left < 0 ? Number.NaN : left;
        const toCome = remaining.reduce((sum, bytes) => sum + bytes);
        // More files may follow, so only `end` says that all is there.
        if (toCome !== 0) this.#report(this.#loaded + toCome || undefined);
      },
      end: (size) => {
        if (!isStreamed) this.#loaded += size;
        remaining[file] = 0;
      },
    };
  }

  end(): void {
    this.#report(this.#loaded);
  }

  #report(total: number | undefined): void {
    try {
      if (!this.#load.signal.aborted) this.#onProgress?.call(undefined, { loaded: this.#loaded, total });
    } catch (error) {
      this.#load.abort(error);
    }
  }
}
