// @ts-check
/** The length of the prompt whose reading is timed. */
export const promptTokens = 128;

/** How many tokens the cache holds when the timing of single tokens starts. */
export const contextTokens = 256;
