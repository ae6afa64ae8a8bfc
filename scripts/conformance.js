// Usage: npm run conformance [-- folder]
// The folder is another release's onnx/backend/test/data, or a copy of it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildPackage } from './lib/build.js';
import { main, ScriptError } from './lib/commands.js';
import { checkConformance } from './lib/conformance.js';
import { requireOnnxTestData } from './lib/onnx-test-data.js';

await main(async () => {
  const folder = resolve(process.env.INIT_CWD ?? '', process.argv[2] ?? requireOnnxTestData());
  if (!existsSync(folder)) throw new ScriptError(`${folder} is not there.`);
  await buildPackage();
  checkConformance(folder);
});
