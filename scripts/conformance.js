// Usage: npm run conformance [-- folder]
// The folder is onnx/backend/test/data in a checkout of ONNX, or a copy of it.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildPackage } from './lib/build.js';
import { main, run, ScriptError } from './lib/commands.js';
import { sharedFolder } from './lib/paths.js';
import { pinnedNode } from './lib/toolchain.js';

await main(async () => {
  const folder = resolve(process.env.INIT_CWD ?? '', process.argv[2] ?? join(sharedFolder, 'onnx-tests'));
  if (!existsSync(folder)) {
    throw new ScriptError(
      `${folder} is not there. Name ONNX's test data: npm run conformance -- onnx/backend/test/data`,
    );
  }
  await buildPackage();
  // Node.js 20 has no relaxed SIMD.
  const node = existsSync(pinnedNode) ? pinnedNode : process.execPath;
  run(node, ['tests/conformance/main.js', folder]);
  run(node, ['tests/conformance/round-trip.js', folder]);
});
