// For models that keep state of their own between runs, as those with TFLite's variables do.
import { type Feeds, type Metadata, type Model, TenrecError, type Value } from 'tenrec';

/** Leaves out the outputs that feed the model's own state, as a run does. */
export const withoutOwnState = <Port extends { name: string }>(outputs: readonly Port[], { properties }: Metadata) =>
  outputs.filter(({ name }) => !Object.hasOwn(properties, `tenrec.state:${name}`));

/** Undefined for a model that has none. */
function freshState(model: Model) {
  try {
    return model.createState();
  } catch (error) {
    if (error instanceof TenrecError && error.code === 'invalid-input') return undefined;
    throw error;
  }
}

/** Each run starts from the first state, since models that are compared don't run equally often. */
export const runnerAfresh = (model: Model) => (feeds: Feeds) => {
  const state = freshState(model);
  try {
    return model.runSync<Record<string, Value>>(feeds, { state });
  } finally {
    state?.dispose();
  }
};
