// The build writes this module. See scripts/lib/embedded.js.

/** The plain SIMD engine for threads, gzipped and then in base 64, which a server's gzip all but undoes. */
export const packed: string;

/** The engine for one thread is its first `length` bytes, with `byte` at `offset`. */
export const unshared: { length: number; offset: number; byte: number };
