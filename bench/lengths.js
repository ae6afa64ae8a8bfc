// @ts-check
/** The length of the prompt whose reading is timed. */
export const promptTokens = 128;

/** How many tokens the cache holds when the timing of single tokens starts. */
export const contextTokens = 256;

/** For `--gpu --generation`. A software adapter is slow to read a prompt. */
export const gpuPromptTokens = 8;

/** For `--generation`: the length of the prompt, and of the context at which transformers.js is timed. */
export const longPromptTokens = 512;
export const longContextTokens = 1024;
