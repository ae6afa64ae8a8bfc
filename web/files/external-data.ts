// Finds a model's files of weights among those that the caller gave, and checks them.
import { refuseOption, TenrecError } from '../base/error.js';
import type { OpenFile } from '../base/open-file.js';
import { classOf, describe } from '../base/wording.js';

/** Spells a name as the engine spells its locations, since the caller may spell it as the model does. */
function toLocation(name: string): string {
  const parts: string[] = [];
  for (const part of name.split(/[/\\]/)) {
    if (part === '..' && parts.length > 0) parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

export function byLocation<Data>(externalData: Readonly<Record<string, Data>> | undefined): Map<string, Data> {
  const given = externalData ?? {};
  if (classOf(given) !== 'Object') refuseOption('externalData', `an object of files by name, not ${describe(given)}`);
  return new Map(Object.entries(given).map(([name, data]) => [toLocation(name), data]));
}

export function refuseMissing(model: OpenFile, location: string): never {
  throw new TenrecError(
    'invalid-model',
    `${model.name} keeps weights in "${location}", which was not given. Pass it in the option externalData.`,
  );
}

/** Weights have no format to check, and many servers answer an unknown path with their front page. */
export function checkWeights(file: OpenFile): OpenFile {
  const start = new Uint8Array(Math.min(file.size, 32));
  // UTF-8's byte order mark may come first.
  if (file.read(0, start) && /^(\xef\xbb\xbf)?\s*<(!doctype html|html[ >])/i.test(String.fromCharCode(...start))) {
    throw new TenrecError('invalid-model', `${file.name} is an HTML page, not the model's weights. Check the URL.`);
  }
  return file;
}
