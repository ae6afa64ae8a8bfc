// What a file, or JSON on the command line, holds.
import { extname } from 'node:path';
import type { Tensor, Value, ValueInfo } from 'tenrec';
import { readTensorName, readValue } from 'tenrec/graph';
import type { FromImageOptions } from 'tenrec/image';
import { fitsShape, isElementType } from '../element-types.js';
import { isTensor } from '../elements.js';
import { fail, listNames } from '../failure.js';
import { fromJson, isIndexed, isObject, parseJson, shapeOf } from '../formats/json.js';
import { isNpy, readNpy } from '../formats/npy.js';
import { isZip, readNpz } from '../formats/npz.js';
import { isPicture, readPicture } from '../formats/picture.js';
import { isWav, readWav } from '../formats/wav.js';
import { pictureFor, takesPictures } from './pictures.js';
import { soundFor, takesSounds } from './sounds.js';

export interface Decoded {
  value: Value;
  /** What was made of a picture or a sound. */
  note?: string;
}

/** One value. It can be decoded only once its input is known. */
export interface Part {
  /** Its key in a file of several values, which must be an input's name. */
  key?: string;
  /** The name that it carries, which need not be an input's. */
  label?: string | undefined;
  /** These take on the input's shape. */
  medium?: 'picture' | 'sound';
  /** False for an input that is sure to refuse it. */
  suits(input: ValueInfo): boolean;
  decode(input: ValueInfo, settings: { picture: FromImageOptions; rate: number | undefined }): Promise<Decoded>;
}

/** Of the files that may hold one of these inputs. */
export function extensionsFor(inputs: readonly ValueInfo[]): string[] {
  const hasSounds = inputs.some(takesSounds);
  const hasPictures = inputs.some(takesPictures) || !hasSounds;
  return [
    '.npy',
    '.npz',
    '.pb',
    '.json',
    ...(hasPictures ? ['.png', '.jpg', '.jpeg'] : []),
    ...(hasSounds ? ['.wav'] : []),
  ];
}

const tensorPart = (value: Tensor): Part => ({
  suits: ({ dims }) => fitsShape(value.dims, dims),
  decode: async () => ({ value }),
});

const jsonPart = (json: unknown): Part => ({
  suits: ({ type, dims }) => !isElementType(type) || fitsShape(shapeOf(json), dims),
  decode: async ({ type }) => ({ value: await fromJson(json, type) }),
});

/** The file doesn't say whether it holds a tensor or a container. The input's type does. */
async function protoPart(bytes: Buffer): Promise<Part> {
  const asTensor = await readValue(bytes).catch(() => undefined);
  return {
    label: await readTensorName(bytes),
    suits: ({ type, dims }) => !isElementType(type) || (isTensor(asTensor) && fitsShape(asTensor.dims, dims)),
    decode: async ({ type }) => ({ value: (isElementType(type) && asTensor) || (await readValue(bytes, type)) }),
  };
}

/** `wanted` is the input that the command line gives it to, if any. */
export function jsonParts(source: Buffer | string, inputs: readonly ValueInfo[], wanted?: string): Part[] {
  const json = parseJson(source);
  if (!isObject(json) || wanted !== undefined) return [jsonPart(json)];
  const keys = Object.keys(json);
  const isByName = keys.every((key) => inputs.some(({ name }) => name === key));
  const isTensor = 'data' in json || 'cpuData' in json || isIndexed(json);
  if (!isByName && (isTensor || (inputs.length === 1 && inputs[0]?.type === 'map')))
    return [{ ...jsonPart(json), label: typeof json.name === 'string' ? json.name : undefined }];
  return keys.map((key) => ({ ...jsonPart(json[key]), key }));
}

/** `numpy.savez` calls the arrays that have no names `arr_0`, `arr_1` and so on. */
function archiveParts(arrays: readonly [string, Tensor][], wanted: string | undefined): Part[] {
  if (arrays.length === 1) return arrays.map(([label, value]) => ({ ...tensorPart(value), label }));
  if (wanted === undefined)
    return arrays.map(([key, value]) => ({ ...tensorPart(value), ...(!/^arr_\d+$/.test(key) && { key }) }));
  const [, value] =
    arrays.find(([name]) => name === wanted) ??
    fail('invalid-input', `it has no array "${wanted}". It has: ${listNames(arrays.map(([name]) => name))}.`);
  return [tensorPart(value)];
}

const otherMedia: [extensions: RegExp, advice: string][] = [
  [
    /^\.(png|jpe?g|webp|gif|bmp|tiff?|hei[cf]|avif|svg|jxl)$/,
    'it is neither a PNG nor a JPEG. Save it as one of those.',
  ],
  [/^\.(wav|mp3|flac|og[ga]|opus|m4a|aac|aiff?|webm|mp4)$/, 'it is not a WAV file. Save it as one.'],
];

/** The first bytes say what a file is, where the format has such a mark. */
export async function fileParts(
  path: string,
  bytes: Buffer,
  inputs: readonly ValueInfo[],
  wanted?: string,
): Promise<Part[]> {
  const extension = extname(path).toLowerCase();
  if (isPicture(bytes)) {
    const pixels = await readPicture(bytes);
    return [
      {
        medium: 'picture',
        suits: takesPictures,
        decode: async (input, { picture }) => pictureFor(input, pixels, picture),
      },
    ];
  }
  if (isWav(bytes)) {
    const sound = await readWav(bytes);
    return [{ medium: 'sound', suits: takesSounds, decode: (input, { rate }) => soundFor(input, sound, rate) }];
  }
  if (isZip(bytes) || (extension === '.npz' && !isNpy(bytes))) return archiveParts(await readNpz(bytes), wanted);
  if (isNpy(bytes) || extension === '.npy') return [tensorPart(readNpy(bytes))];
  if (extension === '.pb') return [await protoPart(bytes)];
  for (const [extensions, advice] of otherMedia) if (extensions.test(extension)) fail('invalid-input', advice);
  return jsonParts(bytes, inputs, wanted);
}
