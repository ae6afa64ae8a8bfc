// Notices a server that has accepted a request and then says nothing.

const patienceSeconds = 3;

/** Watches any number of requests to one server. An answer to one counts for all, since they may be in a queue. */
export class SilenceWatch {
  readonly #listeners = new Set<() => void>();
  #secondsLeft = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  /** Notes a sign of life, after which the server may be quiet for so long. */
  hear(seconds = patienceSeconds): void {
    this.#secondsLeft = Math.max(this.#secondsLeft, seconds);
  }

  /** Until the work ends, calls `onSilence` once a second while the server has been quiet for too long. */
  async during<Result>(work: Promise<Result>, onSilence: () => void): Promise<Result> {
    if (this.#listeners.size === 0) {
      this.#secondsLeft = patienceSeconds;
      // Unlike a clock, ticks don't count the time in which this thread was too busy to hear.
      this.#timer = setInterval(() => {
        if (--this.#secondsLeft <= 0) for (const listener of this.#listeners) listener();
      }, 1000);
    }
    const listener = () => onSilence();
    this.#listeners.add(listener);
    try {
      const result = await work;
      this.hear();
      return result;
    } finally {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) clearInterval(this.#timer);
    }
  }
}
