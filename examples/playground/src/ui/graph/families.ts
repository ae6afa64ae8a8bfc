// Operators of one family share a colour.
import type { Box } from '../../model/description.js';

const families = {
  product: /Conv|MatMul|Gemm|Einsum|Attention|LSTM|GRU|RNN|Tree|SVM|Linear(Classifier|Regressor)/,
  activation: /[Ee]lu$|Sigmoid|Tanh|Soft|Swish|Mish|Clip|Erf/,
  pooling: /Pool|Reduce|Norm|LRN|ArgM|TopK|Resize|Upsample/,
  movement: /[Ss]hape|[Ss]queeze|Flatten|Transpose|Concat|Split|Slice|Gather|Scatter|Pad|Expand|Tile|Cast|Identity/,
};

export function familyOf({ kind, title, isSupported }: Box): string {
  if (kind !== 'node') return 'terminal';
  if (!isSupported) return 'unsupported';
  return Object.entries(families).find(([, pattern]) => pattern.test(title))?.[0] ?? 'other';
}
