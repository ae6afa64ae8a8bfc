// PNG and JPEG files, as the RGBA bytes of an upright picture.
import type { Pixels } from 'tenrec/image';
import { Failure, fail, reasonOf } from '../failure.js';

type Libraries = typeof import('./libraries.js');

/** More than a phone's 108-megapixel photograph. */
const mostPixels = 2 ** 27;

const isPng = (file: Buffer) => file.toString('latin1', 0, 4) === '\x89PNG';
export const isPicture = (file: Buffer) => isPng(file) || file.toString('latin1', 0, 3) === '\xff\xd8\xff';

function readPng(file: Buffer, { PNG }: Libraries): Pixels {
  // Some editors leave bytes after the last chunk, which the library would refuse.
  const lastChunk = Buffer.from('\0\0\0\0IEND\xae\x42\x60\x82', 'latin1');
  const end = file.indexOf(lastChunk);
  if (end < 0) throw new Error('it is cut short');
  try {
    return PNG.sync.read(file.subarray(0, end + lastChunk.length));
  } catch (error) {
    // The library says this in place of the fault that stopped it.
    throw /unrecognised content/.test(reasonOf(error)) ? new Error('it is damaged') : error;
  }
}

let jpegModule: WebAssembly.Module | undefined;

/** Each picture gets an instance of its own, since an error ends one. */
async function readJpeg(file: Buffer, { jpegBinary, startJpeg, decodeJpeg }: Libraries): Promise<Pixels> {
  const complaints: string[] = [];
  jpegModule ??= new WebAssembly.Module(jpegBinary);
  // Its declared type leaves the module out.
  const start = startJpeg as (module: WebAssembly.Module, options: object) => Promise<void>;
  await start(jpegModule, { printErr: (text: string) => complaints.push(text) });
  const pixels = await decodeJpeg(file as unknown as ArrayBuffer).catch((error) => {
    if (/color conversion/.test(`${complaints}`)) fail('invalid-input', 'it is a JPEG in CMYK. Save it in RGB.');
    throw complaints.length > 0 ? new Error(complaints.at(-1)) : error;
  });
  // What is missing would be filled with grey.
  if (/premature end/i.test(`${complaints}`)) throw new Error('it is cut short');
  return pixels;
}

/** Exif's orientations 2 to 4 mirror or turn the picture over, and 5 to 8 also swap its axes. */
function upright(stored: Pixels, orientation = 1): Pixels {
  if (!(orientation >= 2 && orientation <= 8)) return stored;
  const isSwapped = orientation > 4;
  const startsRight = [2, 3, 7, 8].includes(orientation);
  const startsLow = [3, 4, 6, 7].includes(orientation);
  const [width, height] = isSwapped ? [stored.height, stored.width] : [stored.width, stored.height];
  const data = new Uint8Array(stored.data.length);
  for (let y = 0, target = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const column = isSwapped ? y : x;
      const row = isSwapped ? x : y;
      const source =
        4 *
        ((startsLow ? stored.height - 1 - row : row) * stored.width +
          (startsRight ? stored.width - 1 - column : column));
      for (let byte = 0; byte < 4; byte++) data[target++] = stored.data[source + byte] as number;
    }
  }
  return { data, width, height };
}

export async function readPicture(file: Buffer): Promise<Pixels> {
  const libraries = await import('./libraries.js');
  try {
    const { width = 0, height = 0 } = libraries.imageMeta(file);
    if (width * height > mostPixels)
      fail(
        'limit',
        `it is ${width} by ${height}, and at most ${Math.floor(mostPixels / 1e6)} million pixels are read.`,
      );
    const stored = isPng(file) ? readPng(file, libraries) : await readJpeg(file, libraries);
    // Viewers pass over damaged Exif data too.
    return upright(stored, await libraries.orientation(file).catch(() => undefined));
  } catch (error) {
    if (error instanceof Failure) throw error;
    fail('invalid-input', `it could not be read as a ${isPng(file) ? 'PNG' : 'JPEG'}: ${reasonOf(error)}.`);
  }
}
