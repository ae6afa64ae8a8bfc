// Results go to standard output. Progress and errors go to standard error.
import { bar, cyan, dim, type Line, printable, red, render, shorten } from './text.js';

const redrawMilliseconds = 80;
const barWidth = 20;
const eraseLine = '\r\x1b[K';

const hasColours = (stream: NodeJS.WriteStream) => stream.isTTY === true && stream.hasColors();

export interface Streams {
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
}

export class Terminal {
  /** Standard output then has one JSON document, and nothing else. */
  readonly wantsJson: boolean;
  readonly width: number;
  readonly #streams: Streams;
  #shown: { activity: string; time: number } | undefined;

  constructor(streams: Streams, wantsJson: boolean) {
    this.#streams = streams;
    this.width = streams.stdout.columns || 120;
    this.wantsJson = wantsJson;
  }

  print(lines: readonly Line[]): void {
    if (!this.wantsJson) this.printHelp(lines);
  }

  /** Also with `--json`. */
  printHelp(lines: readonly Line[]): void {
    const colours = hasColours(this.#streams.stdout);
    this.#write(this.#streams.stdout, lines.map((line) => `${render(line, colours)}\n`).join(''));
  }

  /** `JSON.stringify` leaves C1 and bidirectional controls raw. */
  printJson(document: unknown): void {
    if (this.wantsJson) this.#write(this.#streams.stdout, `${printable(JSON.stringify(document))}\n`);
  }

  printError(message: string): void {
    this.#write(this.#streams.stderr, `${render([red('tenrec:'), ' ', message], hasColours(this.#streams.stderr))}\n`);
  }

  /** Shows a line until anything else is printed. `share` is how much is done, from 0 to 1, if that is known. */
  progress(activity: string, share?: number, detail = ''): void {
    const time = performance.now();
    if (!this.#streams.stderr.isTTY || process.env.TERM === 'dumb') return;
    if (this.#shown?.activity === activity && time - this.#shown.time < redrawMilliseconds) return;
    this.#shown = { activity, time };
    // A line that wraps could not be erased.
    const columns = (this.#streams.stderr.columns || 80) - 1;
    const done = share === undefined || columns < 50 ? undefined : bar(share, barWidth);
    const meter = done === undefined ? '' : [cyan(done), dim('░'.repeat(barWidth - done.length)), ' '];
    const room = columns - activity.length - 1 - (meter ? barWidth + 1 : 0);
    const line = [activity, ' ', meter, dim(room > 1 ? shorten(detail, room) : '')];
    this.#streams.stderr.write(eraseLine + render(line, hasColours(this.#streams.stderr)));
  }

  endProgress(): void {
    if (this.#shown) this.#streams.stderr.write(eraseLine);
    this.#shown = undefined;
  }

  #write(stream: NodeJS.WriteStream, text: string): void {
    this.endProgress();
    stream.write(text);
  }
}
