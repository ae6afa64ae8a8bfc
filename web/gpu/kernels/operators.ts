import { attentionOperators } from './attention.js';
import { cacheOperators } from './caches.js';
import { convolutionOperators } from './convolution.js';
import { elementwiseOperators } from './elementwise.js';
import { filterOperators } from './filters.js';
import { gridSampleOperators } from './grid-sample.js';
import { indexingOperators } from './indexing.js';
import { linearAttentionOperators } from './linear-attention.js';
import { lowBitOperators } from './low-bit.js';
import { matmulOperators } from './matmul.js';
import { movementOperators } from './movement.js';
import { normalizationOperators } from './normalization.js';
import { quantizationOperators } from './quantization.js';
import { recurrentOperators } from './recurrent.js';
import { reductionOperators } from './reduction.js';
import { rotaryOperators } from './rotary.js';
import type { Operator } from './step.js';
import { topKOperators } from './top-k.js';

const families = [
  attentionOperators,
  cacheOperators,
  convolutionOperators,
  elementwiseOperators,
  filterOperators,
  gridSampleOperators,
  indexingOperators,
  linearAttentionOperators,
  lowBitOperators,
  matmulOperators,
  movementOperators,
  normalizationOperators,
  quantizationOperators,
  recurrentOperators,
  reductionOperators,
  rotaryOperators,
  topKOperators,
];

/** The core operators that the GPU runs, by name. */
export const operators: ReadonlyMap<string, Operator> = new Map(families.flatMap(Object.entries));
