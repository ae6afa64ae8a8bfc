// Usage: npm start, npm start -- model.onnx [options], or npm start -- COMMAND ...
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage, commandLine } from './lib/build.js';
import { main } from './lib/commands.js';
import { root } from './lib/paths.js';

/**
 * @param {string[]} args
 * @param {'inherit' | 'pipe'} output
 */
function tenrec(args, output) {
  // npm runs scripts in the package's folder, wherever it was started.
  const { status, stdout } = spawnSync(process.execPath, [commandLine, ...args], {
    cwd: process.env.INIT_CWD,
    stdio: ['inherit', output, 'inherit'],
  });
  if (status !== 0) process.exit(status ?? 1);
  return String(stdout);
}

function classifyDigit() {
  const drawing = readFileSync(join(root, 'models/digit-sample.txt'), 'utf8');
  const data = Array.from(drawing.replace(/\s/g, ''), (character) => '.+#'.indexOf(character) / 2);
  const image = JSON.stringify({ dims: [1, 1, 28, 28], data });
  const { outputs } = JSON.parse(tenrec(['run', join(root, 'models/digits.onnx'), image, '--top=1', '--json'], 'pipe'));
  const [{ index, value }] = outputs[0].top;
  console.log(drawing);
  console.log(`This is a ${index}, with probability ${(100 * value).toFixed(1)}%.`);
  console.log('To run a model of your own: npm start -- model.onnx');
  console.log('To inspect, time, test or optimise one: npm start -- help');
}

await main(async () => {
  await buildPackage();
  const args = process.argv.slice(2);
  if (args[0] === undefined) return classifyDigit();
  const startsWithModel = /[./\\]/.test(args[0]);
  tenrec(startsWithModel ? ['run', ...args] : args, 'inherit');
});
