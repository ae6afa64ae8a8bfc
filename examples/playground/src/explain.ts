// Says what went wrong to someone who is using a page, where Tenrec's own words are for someone writing a program.
import { TenrecError } from 'tenrec';

const tooLarge = 'It needs more memory than this browser gives a page. Try smaller sizes, or a smaller model.';

/** A browser tells a page nothing of why a request failed, so both causes are named. */
function unanswered({ message }: TenrecError): string {
  const [file = ''] = message.split(' could not be read');
  if (!/^https?:/.test(file)) return `${file} could not be downloaded. Check the address.`;
  if (new URL(file).origin === location.origin) return `${file} could not be reached. Check your connection.`;
  if (location.protocol === 'https:' && file.startsWith('http:'))
    return `${file} is not on https, so this page may not read it. Download the file, and open it here.`;
  return (
    `${file} could not be reached, or its server doesn't let other sites read it, which takes the CORS header ` +
    'Access-Control-Allow-Origin. If the address is right, download the file, and open it here.'
  );
}

export function explain(error: unknown): string {
  // This is how JavaScript refuses an array that is too large.
  if (error instanceof RangeError) return tooLarge;
  if (!(error instanceof TenrecError)) return error instanceof Error ? error.message : String(error);
  const [, weights] = /keeps weights in "(.*)", which was not given/s.exec(error.message) ?? [];
  if (weights) return `The model keeps its weights in a second file, "${weights}". Choose or drop the files together.`;
  if (error.code === 'out-of-memory') return tooLarge;
  if (error.code === 'fetch-failed' && error.cause instanceof TypeError) return unanswered(error);
  const [, noGpu] = /^the backend "webgpu" is not available: (.*)/s.exec(error.message) ?? [];
  return noGpu ? `The GPU can't be used: ${noGpu} Choose CPU under Back end.` : error.message;
}
