// A model that runs for as long as it is told to. Works in Node.js and in browsers.
import { load } from 'tenrec';
import { buildModel, node } from './model-builder.js';
import { ints } from './tensors.js';

export const endless = ints([2n ** 62n], []);
export const long = ints([400_000], []);

export const counterModel = buildModel({
  inputs: { count: ['int64', []], step: ['float32', []], total: ['float32', []] },
  nodes: [
    node('Loop', ['count', '', 'total'], 'next', {
      body: {
        inputs: { i: ['int64', []], going: ['bool', []], sum: ['float32', []] },
        nodes: [node('Identity', 'going', 'still'), node('Add', ['sum', 'step'], 'more')],
        outputs: ['still', 'more'],
      },
    }),
    node('Identity', 'next', 'y'),
  ],
  outputs: ['y', 'next'],
});

/** Adds `step` to its state `count` times. */
export const loadCounter = (options) => load(counterModel, { state: { next: 'total' }, ...options });
