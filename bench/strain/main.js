// @ts-check
// Usage: npm run bench:strain -- tasks FILE... | fourth FILE | busy FOLDER
// Measures Tenrec where its host is hard pressed.
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { measureBusyCores } from './busy-cores.js';
import { measureFourthModel } from './fourth-model.js';
import { measureLoadTasks } from './load-tasks.js';

/** @type {Record<string, (path: string) => Promise<string>>} */
const measures = { tasks: measureLoadTasks, fourth: measureFourthModel, busy: measureBusyCores };

await main(async () => {
  const [name = '', ...paths] = process.argv.slice(2);
  const measure = measures[name];
  if (!measure || paths.length === 0) throw new ScriptError('Give one of: tasks FILE, fourth FILE, busy FOLDER.');
  for (const path of paths) console.log(`${path}\n  ${await measure(path)}`);
});
