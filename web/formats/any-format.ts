// Lets a reader of ONNX take a TFLite or .ort file too. The converter is fetched when the first of those is met.
import { orAbort } from '../base/abort.js';
import { reasonOf, TenrecError } from '../base/error.js';
import type { ByteSource } from '../base/open-file.js';
import { type ModelReader, type RemoteReader, readModel } from '../files/model-files.js';
import type { Source } from '../files/sources.js';
import { refuseBundle } from './bundles.js';
import type { Conversion } from './converter.js';

const formats = new Map([
  ['TFL3', 'a TFLite model'],
  ['ORTM', 'an .ort model'],
]);

const advice = 'Convert it to ONNX beforehand, with `npx tenrec convert`';

/** What the file is, if it needs the converter. A FlatBuffer has an offset and then its identifier. */
function otherFormatOf(file: ByteSource): string | undefined {
  const head = new Uint8Array(8);
  if (file.size < head.length || !file.read(0, head)) return undefined;
  refuseBundle(file, head);
  // ONNX starts with its IR version and then its producer's name, which might have the same letters.
  if (head[0] === 0x08 && head[2] === 0x12) return undefined;
  return formats.get(String.fromCharCode(...head.subarray(4)));
}

export function refuseWithoutConverter(file: ByteSource): void {
  const format = otherFormatOf(file);
  if (format) throw new TenrecError('unsupported', `${file.name} is ${format}, which loadSync can't read. ${advice}.`);
}

async function fetchConverter(): Promise<() => Conversion> {
  const { compileConverter, Conversion } = await import('./converter.js');
  const module = await compileConverter();
  return () => new Conversion(module);
}

/** A name only starts the download early. The bytes decide. */
function suggestsOtherFormat(source: Source): boolean {
  const { href, url, name } = Object(source);
  const location = [source, href, url, name].find((found) => typeof found === 'string') ?? '';
  return /^[^?#]*\.(tflite|ort)($|[?#])/.test(location.slice(0, 4096));
}

/** A node that refuses its operands before any run was given them by the file. */
function blameFile(error: unknown): unknown {
  if (!(error instanceof TenrecError) || error.code !== 'invalid-input' || !error.node) return error;
  return new TenrecError('invalid-model', error.message, error);
}

/** Like `readModel`. */
export async function readAnyModel<Result>(
  source: Source,
  options: Parameters<typeof readModel>[1],
  makeReader: (signal: AbortSignal) => Promise<ModelReader<Result> | RemoteReader<Result>>,
): Promise<Result> {
  let conversion: Conversion | undefined;
  try {
    return await readModel(source, options, async (signal): Promise<RemoteReader<Result>> => {
      const early = suggestsOtherFormat(source) ? fetchConverter() : undefined;
      early?.catch(() => {});
      const reader = await makeReader(signal);
      return {
        async read(file) {
          const format = otherFormatOf(file);
          if (!format) return reader.read(file);
          const fetching = (early ?? fetchConverter()).catch((error) => {
            const fault = `${file.name} is ${format}, and its reader (converter.wasm) could not be fetched`;
            throw new TenrecError('engine-failed', `${fault}: ${reasonOf(error)}. ${advice}.`, { cause: error });
          });
          const start = await orAbort(fetching, signal);
          signal.throwIfAborted();
          conversion = start();
          const [model, ...externalData] = conversion.convert(file);
          await reader.read(model);
          for (const weights of externalData) await reader.attach(weights.name, weights);
          return [];
        },
        attach: async (location, file) => reader.attach(location, file),
        finish: async () => reader.finish(),
      };
    });
  } catch (error) {
    throw conversion ? (conversion.failure ?? blameFile(error)) : error;
  } finally {
    conversion?.close();
  }
}
