// Keeps a URL's query, fragment and credentials out of errors, which end up in logs and bug reports.

/** The second form is a password with a slash or the like in it, which shows as a port that is no number. */
const credentials = /\/\/(?:[^/?#]*|[^/?#:[]*:\d*[^\d/?#].*)@/;

/** Also takes a URL that is relative or malformed. */
export const withoutSecrets = (url: string) => url.replace(credentials, '//').replace(/[?#].*/s, '');

/** A URL within a sentence, without the punctuation after it. */
const quotedUrl = /\/\/\S*[^\s"').,:]/g;

/** Rewrites what a host threw for `url`, with all its causes. Hosts quote that URL, and those that it redirected to. */
export function hideSecrets(error: unknown, url: string, seen = new Set<unknown>()): unknown {
  if (typeof error === 'string') {
    return error.replaceAll(url, () => withoutSecrets(url)).replace(quotedUrl, withoutSecrets);
  }
  if (!(error instanceof Error || Array.isArray(error)) || seen.has(error)) return error;
  seen.add(error);
  // A DOMException's message is not its own property.
  for (const key of ['message', ...Object.getOwnPropertyNames(error)]) {
    const before = Reflect.get(error, key);
    const value = hideSecrets(before, url, seen);
    if (value !== before) Reflect.defineProperty(error, key, { value });
  }
  return error;
}
