// What a file, or JSON on the command line, holds.
import { extname } from 'node:path';
import type { Tensor, Value, ValueInfo } from 'tenrec';
import { readTensorName, readValue } from 'tenrec/graph';
import { fitsShape } from '../element-types.js';
import { fail } from '../failure.js';
import { fromJson, isObject, parseJson } from '../formats/json.js';
import { isNpy, readNpy } from '../formats/npy.js';

/** One value. It can be decoded only once its input is known. */
export interface Part {
  /** Its key in a file of several values, which must be an input's name. */
  key?: string;
  /** The name that it carries, which need not be an input's. */
  label?: string | undefined;
  /** False for an input that is sure to refuse it. */
  suits?(input: ValueInfo): boolean;
  decode(input: ValueInfo): Value | Promise<Value>;
}

export const inputExtensions = ['.npy', '.pb', '.json'];

const tensorPart = (value: Tensor): Part => ({ suits: ({ dims }) => fitsShape(value.dims, dims), decode: () => value });

const jsonPart = (json: unknown): Part => ({ decode: ({ type }) => fromJson(json, type) });

/** `inputs` are those that it may be for. */
export function jsonParts(source: Buffer | string, inputs: readonly ValueInfo[], isForOne: boolean): Part[] {
  const json = parseJson(source);
  if (!isObject(json) || isForOne) return [jsonPart(json)];
  const keys = Object.keys(json);
  const isByName = keys.every((key) => inputs.some(({ name }) => name === key));
  if (!isByName && ('data' in json || (inputs.length === 1 && inputs[0]?.type === 'map')))
    return [{ ...jsonPart(json), label: typeof json.name === 'string' ? json.name : undefined }];
  return keys.map((key) => ({ ...jsonPart(json[key]), key }));
}

export async function fileParts(
  path: string,
  bytes: Buffer,
  inputs: readonly ValueInfo[],
  isForOne: boolean,
): Promise<Part[]> {
  const extension = extname(path).toLowerCase();
  if (isNpy(bytes) || extension === '.npy') return [tensorPart(readNpy(bytes))];
  if (extension === '.npz') fail('invalid-input', 'it is an archive. Unzip it, and give the .npy files in it.');
  if (extension === '.pb')
    return [{ label: await readTensorName(bytes), decode: ({ type }) => readValue(bytes, type) }];
  return jsonParts(bytes, inputs, isForOne);
}
