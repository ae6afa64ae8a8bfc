import type { Metadata } from 'tenrec';

/** Leaves out the outputs that feed the model's own state, as a run does. */
export const withoutOwnState = <Port extends { name: string }>(outputs: readonly Port[], { properties }: Metadata) =>
  outputs.filter(({ name }) => !Object.hasOwn(properties, `tenrec.state:${name}`));
