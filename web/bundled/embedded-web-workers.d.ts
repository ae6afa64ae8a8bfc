// The build writes this module. See scripts/lib/embedded.js.
export const pool: string;
export const model: string;
