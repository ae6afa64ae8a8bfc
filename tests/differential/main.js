// Usage: npm run test:differential -- [--count 1000] [--first-seed 1]
import { parseArgs } from 'node:util';
import { checkSeeds } from './check.js';

const { values } = parseArgs({
  options: { count: { type: 'string', default: '1000' }, 'first-seed': { type: 'string', default: '1' } },
});
const [first, count] = [values['first-seed'], values.count].map(Number);
if (![first, count].every(Number.isInteger)) throw new Error('--count and --first-seed take whole numbers.');

let failures = 0;
const tally = await checkSeeds(first, count, (report) => {
  failures++;
  console.log(`${report}\n`);
});
for (const feature of Object.keys(tally).sort()) console.log(`${String(tally[feature]).padStart(7)} ${feature}`);
const { user, system } = process.cpuUsage();
console.log(`${failures} of ${count} graphs failed, in ${Math.round((user + system) / 1e6)} s of processor time.`);
process.exitCode = failures > 0 ? 1 : 0;
