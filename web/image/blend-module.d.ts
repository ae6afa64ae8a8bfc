// The build writes this module. See scripts/lib/blend-module.js.

/** blend.cpp, compiled, in base 64. */
export const base64: string;
