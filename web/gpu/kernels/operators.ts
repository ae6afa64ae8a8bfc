import { attentionOperators } from './attention.js';
import { convolutionOperators } from './convolution.js';
import { elementwiseOperators } from './elementwise.js';
import { filterOperators } from './filters.js';
import { gridSampleOperators } from './grid-sample.js';
import { indexingOperators } from './indexing.js';
import { matmulOperators } from './matmul.js';
import { movementOperators } from './movement.js';
import { normalizationOperators } from './normalization.js';
import { recurrentOperators } from './recurrent.js';
import { reductionOperators } from './reduction.js';
import type { Operator } from './step.js';
import { topKOperators } from './top-k.js';

const families = [
  attentionOperators,
  convolutionOperators,
  elementwiseOperators,
  filterOperators,
  gridSampleOperators,
  indexingOperators,
  matmulOperators,
  movementOperators,
  normalizationOperators,
  recurrentOperators,
  reductionOperators,
  topKOperators,
];

/** The core operators that the GPU runs, by name. */
export const operators: ReadonlyMap<string, Operator> = new Map(families.flatMap(Object.entries));
