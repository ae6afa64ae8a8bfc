// Shows what became of a model's layers.
import type { QuantizedLayer, QuantizeReport } from 'tenrec/graph';
import { counted, formatBytes } from '../terminal/quantities.js';
import { bold, dim, type Line, section, shorten, table, yellow } from '../terminal/text.js';
import type { Precisions } from './tolerance.js';

const mostNamed = 20;

/** Layers with the same precision and reason share a row. */
export function layerLines({ layers, opsetBefore, opsetAfter }: QuantizeReport): Line[] {
  if (layers.length === 0) return ['', yellow('The model has no float weights that are large enough to shrink.')];
  const groups = new Map<string, QuantizedLayer[]>();
  for (const layer of layers.toSorted((a, b) => Number('reason' in a) - Number('reason' in b))) {
    const key = `${layer.precision} ${layer.reason}`;
    if (!groups.get(key)?.push(layer)) groups.set(key, [layer]);
  }
  const rows = [...groups.values()].map((group) => {
    const total = (key: 'bytesBefore' | 'bytesAfter') => formatBytes(group.reduce((sum, layer) => sum + layer[key], 0));
    const { precision, reason } = group[0] as QuantizedLayer;
    const sizes = [total('bytesBefore'), dim('→'), bold(total('bytesAfter'))];
    return [precision, counted(group.length, 'layer'), ...sizes, dim(reason ? `where ${reason}` : '')];
  });
  const opset = opsetAfter > opsetBefore ? [dim(`  The opset is now ${opsetAfter}, and was ${opsetBefore}.`)] : [];
  return section('Weights', [...table(rows, 'lrrlr'), ...opset]);
}

export function raisedLines({ layers }: QuantizeReport, raised: Precisions): Line[] {
  const named = layers.filter(({ name }) => Object.hasOwn(raised, name));
  const rows = named.slice(0, mostNamed).map(({ name, op, precision }) => [shorten(name, 56), dim(op), precision]);
  const rest = named.length > mostNamed ? [dim(`  and ${named.length - mostNamed} more, which --json lists`)] : [];
  return section('Left in higher precision, since they hurt most', [...table(rows), ...rest]);
}
