// Usage: npm start, or npm start -- model.onnx [dimension=size ...]
import { resolve } from 'node:path';
import { buildPackage } from './lib/build.js';
import { main } from './lib/commands.js';

await main(async () => {
  await buildPackage();
  const [model, ...sizes] = process.argv.slice(2);
  // These import the package, which has only now been built.
  if (model === undefined) return (await import('./start/classify-digit.js')).classifyDigit();
  // npm runs scripts in the package's folder, wherever it was started.
  const source = /^(https?|file):/.test(model) ? model : resolve(process.env.INIT_CWD ?? '', model);
  return (await import('./start/try-model.js')).tryModel(source, sizes);
});
