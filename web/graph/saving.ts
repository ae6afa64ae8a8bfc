// Turns a graph into files, and sets what those say about it.

import { refuseOption } from '../base/error.js';
import { classOf, describe } from '../base/wording.js';
import type { NativeMetadata } from '../engine/bindings.js';
import type { CompileOptions } from '../loading/options.js';
import type { Metadata } from '../running/metadata.js';
import { checkName, refuse } from './arguments.js';
import type { Document } from './document.js';
import type { ScopeId } from './native.js';

export interface SaveOptions {
  /** The name of a file for the large constants. Beyond 2 GiB they go on in files that end in `_1`, `_2` and so on. */
  externalData?: string | undefined;
  /** Tensors of this many bytes or more are external. The default is 1,024. */
  threshold?: number;
}

export interface SavedModel {
  model: Uint8Array<ArrayBuffer>;
  /** As the option of `load` takes them. There is none if no tensor is large enough. */
  externalData: Record<string, Uint8Array<ArrayBuffer>>;
}

export type MetadataChanges = Partial<Omit<Metadata, 'irVersion' | 'opsets'>>;

/** With `wanted`, a constant that nothing reads is left out unless it is named there. */
export function save(
  document: Document,
  scope: ScopeId,
  { externalData, threshold = 1024 }: SaveOptions,
  wanted?: string[],
): SavedModel {
  if (scope !== 0) refuse("a subgraph can't be saved or compiled without the graph around it");
  if (externalData !== undefined && (typeof externalData !== 'string' || externalData === ''))
    refuseOption('externalData', 'the name of a file');
  if (!Number.isSafeInteger(threshold) || threshold < 0) refuseOption('threshold', 'a whole number, zero or more');
  const files: [string, Uint8Array<ArrayBuffer>][] = [];
  const allocate = (location: string, size: number) => {
    try {
      const bytes = new Uint8Array(size);
      files.push([location, bytes]);
      return bytes;
    } catch {
      return undefined;
    }
  };
  document.read('save', externalData ?? '', threshold, allocate, wanted);
  return { model: files[0]?.[1] as Uint8Array<ArrayBuffer>, externalData: Object.fromEntries(files.slice(1)) };
}

/** External data costs no more, and has no limit. */
export function saveForLoading(document: Document, scope: ScopeId, options: CompileOptions): SavedModel {
  // Loading says best what is wrong with these options.
  const named = [options.outputs, options.overridable, Object.keys(options.state ?? {})].flat();
  const wanted = named.filter((name) => typeof name === 'string');
  return save(document, scope, { externalData: 'weights' }, wanted);
}

const textFields = ['producerName', 'producerVersion', 'domain', 'description', 'graphName'];

const checkText = (text: unknown, role: string) => (text === '' ? text : checkName(text, role));

function checkField(field: string, value: unknown): unknown {
  if (textFields.includes(field)) return checkText(value, field);
  if (field === 'modelVersion') return Number.isSafeInteger(value) ? value : refuse(`${field} must be a whole number`);
  if (field !== 'properties') refuse(`"${field}" is not metadata that can be set`);
  if (classOf(value) !== 'Object') refuse(`${field} must be an object, not ${describe(value)}`);
  return Object.entries(value as object).map(([key, text]) => [
    checkName(key, "a property's key"),
    checkText(text, `property "${key}"`),
  ]);
}

export function setMetadata(document: Document, changes: MetadataChanges): void {
  if (classOf(changes) !== 'Object') refuse(`the metadata must be an object, not ${describe(changes)}`);
  const checked = Object.entries(changes)
    .filter(([, value]) => value !== undefined)
    .map(([field, value]) => [field, checkField(field, value)]);
  // A character takes up to three bytes, and is copied on the way. Each property has some overhead too.
  const mostBytes = Math.min(2 ** 12 + 16 * JSON.stringify(checked).length, 2 ** 31);
  document.edit('setMetadata', Object.fromEntries(checked) as Partial<NativeMetadata>, mostBytes);
}
