import { type Feeds, type LoadOptions, load, type Model, type Value } from 'tenrec';
import { ownStateIn } from '../../../../web/running/annotations.js';
import type { ModelFiles } from '../model/description.js';

export const loadFiles = ({ model, externalData }: ModelFiles, options?: LoadOptions) =>
  load(model, { ...options, externalData });

/** An inner value may need only some of the inputs. Variables start afresh, so that no answer depends on earlier runs. */
export async function runOn(model: Model, feeds: Feeds): Promise<Record<string, Value>> {
  const names = new Set(model.inputs.map(({ name }) => name));
  const needed = Object.entries(feeds).filter(([name]) => names.has(name));
  const hasState = ownStateIn(Object.entries(model.metadata.properties)).some(([, input]) => names.has(input));
  const state = hasState ? model.createState() : undefined;
  return model.run<Record<string, Value>>(Object.fromEntries(needed), { state }).finally(() => state?.dispose());
}
