import { computed, signal } from '@preact/signals';

export interface Activity {
  label: string;
  /** How much is done, where that is known. */
  share?: number;
}

type Work = (signal: AbortSignal) => Promise<void>;

/** Briefer work isn't shown, since it would only flicker. */
const noticeableMilliseconds = 120;

/** Work that the page shows as under way or failed, and that can be cancelled. One piece is done at a time. */
export class Task {
  readonly #latest = signal<Activity>({ label: '' });
  readonly #isShown = signal(false);
  readonly activity = computed(() => (this.#isShown.value ? this.#latest.value : undefined));
  readonly failure = signal<string | undefined>(undefined);
  readonly wasCancelled = signal(false);
  readonly #controller = signal<AbortController | undefined>(undefined);
  #next: (() => void) | undefined;

  get isBusy(): boolean {
    return this.#controller.value !== undefined;
  }

  /** Cancels what is under way. */
  async start(label: string, work: Work): Promise<void> {
    this.cancel();
    const controller = new AbortController();
    this.#controller.value = controller;
    this.report({ label });
    setTimeout(() => {
      if (this.#controller.value === controller) this.#isShown.value = true;
    }, noticeableMilliseconds);
    this.forget();
    const failure = await work(controller.signal).then(
      () => undefined,
      (error: Error) => error.message,
    );
    if (controller.signal.aborted) return;
    this.#controller.value = undefined;
    this.#isShown.value = false;
    this.failure.value = failure;
    this.#next?.();
  }

  /** Waits for what is under way, and takes the place of what else was waiting. */
  queue(label: string, work: Work): void {
    this.#next = () => this.start(label, work);
    if (!this.isBusy) this.#next();
  }

  report(activity: Activity): void {
    this.#latest.value = activity;
  }

  /** Forgets how the last piece of work ended. */
  forget(): void {
    this.failure.value = undefined;
    this.wasCancelled.value = false;
  }

  cancel(): void {
    this.wasCancelled.value = this.isBusy;
    this.#controller.value?.abort();
    this.#controller.value = undefined;
    this.#next = undefined;
    this.#isShown.value = false;
  }
}
