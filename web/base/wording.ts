// Pieces of error messages.

/** The built-in class of a value, such as 'Float32Array'. Unlike `instanceof`, it holds across realms. */
export function classOf(value: unknown): string {
  // Each run asks this of its arrays, and the tag is many times as quick as cutting up a new string.
  if (ArrayBuffer.isView(value)) return (value as Uint8Array)[Symbol.toStringTag];
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

export function withArticle(noun: string): string {
  return `${/^[AEIO]/i.test(noun) ? 'an' : 'a'} ${noun}`;
}

/** Says what came in place of the expected thing: 'null', 'a string', 'an Int32Array'. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return withArticle(typeof value === 'object' ? classOf(value) : typeof value);
}

export function formatDims(dims: readonly unknown[]): string {
  return `[${dims.map(String).join(', ')}]`;
}

export function formatNames(values: readonly { name: string }[]): string {
  return values.length > 0 ? values.map(({ name }) => `"${name}"`).join(', ') : 'none';
}
