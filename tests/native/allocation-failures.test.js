import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { withOptions, withState } from '../fuzz/options.js';
import { buildModel, node } from '../support/model-builder.js';
import { formula, ints, noise } from '../support/tensors.js';
import { runProgram, scratchFolder } from './programs.js';

const rows = ['float32', ['n', 4]];
const ofFormula = (inputs, source, constants) => buildModel({ inputs, outputs: ['y'], ...formula(source, constants) });

const models = {
  'folded constants and shapes': ofFormula({ x: rows }, 'Reshape(Add(Mul(x, Sqrt(2)), 1), Shape(Transpose(x)))'),
  'packed and deferred weights': ofFormula(
    { x: ['float32', ['n', 1, 2, 4]] },
    'MatMul(Relu(Conv(x, filters)), Transpose(weights))',
    { filters: noise([2, 1, 1, 1]), weights: noise([80, 4]) },
  ),
  'a branch in a loop': buildModel({
    inputs: { x: rows, flag: ['bool', []] },
    initializers: { trips: ints([2], []) },
    nodes: [
      node('Loop', ['trips', ''], 'y', {
        body: {
          inputs: { trip: ['int64', []], going: ['bool', []] },
          nodes: [
            node('If', 'flag', 'row', {
              then_branch: { nodes: [node('Neg', 'x', 'negated')], outputs: ['negated'] },
              else_branch: { nodes: [node('Abs', 'x', 'size')], outputs: ['size'] },
            }),
          ],
          outputs: ['going', 'row'],
        },
      }),
    ],
    outputs: ['y'],
  }),
  'a growing cache and a fixed state': withOptions(
    withState,
    buildModel({
      inputs: { x: ['float32', [1, 'n', 2]], total: ['float32', [1]], past: ['float32', [1, 'past', 2]] },
      ...formula('sum = Add(total, 1); present = Concat(past, x, axis=1)'),
      outputs: { sum: ['float32', [1]], present: ['float32', [1, 'past + n', 2]] },
    }),
  ),
  sequences: ofFormula({ x: rows, items: { sequence: rows } }, 'SequenceInsert(SequenceErase(items), Neg(x))'),
  strings: ofFormula({ x: ['string', ['n']] }, 'Unique(StringConcat(x, suffix))', {
    suffix: tensor([' is too long to be held in place']),
  }),
};

for (const [name, model] of Object.entries(models)) {
  test(`any allocation may fail in loading or running a model with ${name}`, async (context) => {
    const file = join(scratchFolder(context), 'model.onnx');
    writeFileSync(file, model);
    const allocations = Number(await runProgram('fail_allocations', [file]));
    assert.ok(allocations > 100);
    context.diagnostic(`Each of ${allocations} allocations failed once.`);
  });
}
