export type { TokenGenerator } from './generator.js';
export { type GeneratorOptions, type GeneratorSources, loadGenerator } from './load.js';
export type { GenerateOptions, TokenIds } from './options.js';
export type { Sequence } from './sequence.js';
export type { InputRole } from './wiring.js';
