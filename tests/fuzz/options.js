// How the native programs load a model. exercises.h has the same bits.

export const withState = 4;

const modelVersionKey = 5 << 3;

export const withOptions = (bits, model) => Uint8Array.of(...model, modelVersionKey, bits);
