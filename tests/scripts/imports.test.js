import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findImportFaults } from '../../scripts/lib/imports.js';

const faultsOf = (sources) => findImportFaults(new Map(Object.entries(sources))).join('\n');

test('a file may import its own folder, those above it, and other packages', () => {
  const faults = faultsOf({
    'src/runtime/plan/plan.cpp': '#include "runtime/plan/plan.h"\n#include <vector>\n#include "runtime/memory/a.h"',
    'src/onnx/import/operators/conv.cpp': '#include "onnx/import/importer.h"',
    'bindings/editor/editor.h': '#include "bindings/conversions.h"\n#include "editing/transaction.h"',
    'web/running/model.ts': "import { a } from './state.js';\nimport type { B } from '../base/error.js';",
    'web/cli/commands/run.ts': "import { load } from 'tenrec';\nimport { a } from '../command.js';",
  });
  assert.equal(faults, '');
});

for (const [what, file, text, target] of [
  ['a later folder', 'src/ops/a.cpp', '#include "builder/b.h"', 'src/builder/b.h'],
  ['a later room', 'src/runtime/plan/a.h', '#include "runtime/model/b.h"', 'src/runtime/model/b.h'],
  ['a room of its own folder', 'src/onnx/a.h', '#include "onnx/read/b.h"', 'src/onnx/read/b.h'],
  ['a folder by a relative path', 'src/base/a.h', '#include "../graph/b.h"', 'src/graph/b.h'],
  ['kernels from the graph', 'src/graph/a.h', '#include "kernels/simd/b.h"', 'src/kernels/simd/b.h'],
  ['the writer from the runtime', 'src/runtime/model/a.h', '#include "onnx/write/b.h"', 'src/onnx/write/b.h'],
  ['a type', 'web/engine/a.ts', "import type {\n  B,\n  C,\n} from '../running/b.js';", 'web/running/b.ts'],
  ['a module to export it', 'web/base/a.ts', "export * from '../index.js';", 'web/index.ts'],
  ['a module on demand', 'web/loading/a.ts', "const b = await import('../graph/b.js');", 'web/graph/b.ts'],
  ['a module for its effects', 'web/index.ts', "import './node/b.js';", 'web/node/b.ts'],
  ["the package's insides from the command line", 'web/cli/a.ts', "import '../base/b.js';", 'web/base/b.ts'],
]) {
  test(`importing ${what} is a fault`, () => {
    assert.equal(faultsOf({ [file]: text }).split(',')[0], `${file} imports ${target}`);
  });
}

test('a new folder or room needs a place in the order', () => {
  for (const file of ['web/new/a.ts', 'src/runtime/new/a.h']) assert.match(faultsOf({ [file]: '' }), /has no place/);
});

test("a circle within a folder is a fault, unless it is through the Graph API's types", () => {
  const circle = (folder, keyword) =>
    faultsOf({
      [`web/${folder}/a.ts`]: "import { B } from './b.js';",
      [`web/${folder}/b.ts`]: `${keyword} { A } from './a.js';`,
    });
  assert.equal(circle('ort', 'import type'), 'A circle: web/ort/a.ts → web/ort/b.ts → web/ort/a.ts.');
  assert.match(circle('graph', 'import'), /^A circle/);
  assert.equal(circle('graph', 'import type'), '');
});
