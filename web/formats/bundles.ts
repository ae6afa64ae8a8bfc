import { TenrecError } from '../base/error.js';
import type { ByteSource } from '../base/open-file.js';

/** A zip archive's directory is at its end. */
const tailBytes = 2 ** 13;

const asText = (bytes: Uint8Array) => String.fromCharCode(...bytes);

/** Throws for a zip of models, with their names. MediaPipe puts zeros in front of one, to align what it holds. */
export function refuseBundle(file: ByteSource, head: Uint8Array): void {
  if (!asText(head).replace(/^\0*/, '').startsWith('PK\x03\x04')) return;
  const tail = new Uint8Array(Math.min(file.size, tailBytes));
  file.read(file.size - tail.length, tail);
  // After its signature an entry has its name's length at 24, and the name at 42.
  const entries = asText(tail).split('PK\x01\x02').slice(1);
  const names = entries.map((entry) => entry.slice(42, 42 + entry.charCodeAt(24)));
  const models = names.filter((name) => /^[ -~]+\.(tflite|task|onnx|ort)$/.test(name));
  if (models.length === 0 && head[0] !== 0) return;
  const contents = models.length > 0 ? `: ${models.join(', ')}` : '';
  throw new TenrecError(
    'invalid-model',
    `${file.name} is a zip of models, as a MediaPipe .task bundle is${contents}. Unzip it, and load each model.`,
  );
}
