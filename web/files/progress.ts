// Adds up how far the files of one load have come.
import { TenrecError } from '../base/error.js';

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
  #files = 0;
  #loaded = 0;
  /** The bytes that are still to come, of the files whose sizes are known. */
  #toCome = 0;
  #unsizedFiles = 0;

  constructor(onProgress: ((progress: LoadProgress) => void) | undefined, load: AbortController) {
    this.#onProgress = onProgress;
    this.#load = load;
  }

  /** The first is the model's own. */
  addFile(): Meter {
    const isModel = this.#files++ === 0;
    let isStreamed = false;
    let arrived = 0;
    let remaining: number | undefined = 0;
    const setRemaining = (bytes: number | undefined) => {
      this.#toCome += (bytes ?? 0) - (remaining ?? 0);
      this.#unsizedFiles += Number(bytes === undefined) - Number(remaining === undefined);
      remaining = bytes;
    };
    const checkSize = (size: number) => {
      if (!isModel || size <= largestModelFile) return;
      this.#load.abort(new TenrecError('limit', `there are more than ${largestModelFile} bytes in the model file.`));
    };
    setRemaining(undefined);
    return {
      expect(size) {
        checkSize(size ?? 0);
        isStreamed = true;
        arrived = 0;
        setRemaining(size);
      },
      add: (count) => {
        arrived += count;
        checkSize(arrived);
        this.#loaded += count;
        setRemaining(remaining !== undefined && remaining >= count ? remaining - count : undefined);
        if (this.#unsizedFiles > 0) this.#report(undefined);
        // More files may follow, so only `end` says that all is there.
        else if (this.#toCome > 0) this.#report(this.#loaded + this.#toCome);
      },
      end: (size) => {
        if (!isStreamed) this.#loaded += size;
        setRemaining(0);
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
