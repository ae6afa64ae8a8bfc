// Keeps a URL's query, fragment and credentials out of the output, which ends up in logs.

const scheme = String.raw`\w[\w+.-]+://`;

/** Leaves a path as it is. */
export function withoutSecrets(source: string): string {
  if (!new RegExp(`^\\s*(${scheme}|https?:|file:|//)|\\?[^?]*=`, 'i').test(source)) return source;
  // A password with a slash in it makes a URL malformed.
  return source.replace(URL.canParse(source) ? /\/\/[^/?#]*@/ : /\/\/.*@/s, '//').replace(/[?#].*/s, '');
}

/** For a message that may quote any of the arguments, or a part of one. */
export function hideSecrets(message: string, args: readonly string[]): string {
  return args
    .reduce((text, arg) => text.replaceAll(arg, () => withoutSecrets(arg)), message)
    .replace(new RegExp(String.raw`${scheme}\S*[^\s"').,:]`, 'g'), withoutSecrets);
}
