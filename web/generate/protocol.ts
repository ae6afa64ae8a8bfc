// What a generator and its worker say to each other.
import type { Compiling, FileService } from '../worker/protocol.js';
import type { Decoding } from './decoding.js';
import type { Part } from './pipeline.js';
import type { InputHints } from './wiring.js';

/** Each part is loaded in turn, from `start` to `finish`. */
export interface GeneratorService extends FileService, Decoding {
  open(argument: { hints: InputHints; lastPart: Part }): void;
  start(argument: Compiling & { part: Part }): void;
  vocabularySize(argument: undefined): number | undefined;
}
