// The body of `npm run conformance`: runs the cases in a folder on both builds of the engine.
import { basename, dirname } from 'node:path';
import { load } from 'tenrec';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { findCases } from '../support/case-finder.js';
import { runCase } from '../support/case-runner.js';
import { offsetModel } from '../support/fixtures.js';
import { isLeftOut, leftOut } from './left-out.js';

const builds = { simd: { relaxed: false }, relaxed: { relaxed: true } };

const groupOf = ({ folder }) => (basename(dirname(folder)) === 'node' ? 'node' : 'older');

async function requireBuild(build) {
  const model = await load(offsetModel, builds[build]);
  const running = model.engine.build;
  model.dispose();
  if (running !== build) throw new ScriptError(`Node.js ${process.version} can't run the ${build} build.`);
}

/** Returns how many cases failed. */
async function runBuild(build, cases) {
  await requireBuild(build);
  const passed = [];
  let failures = 0;
  for (const testCase of cases.filter((candidate) => !isLeftOut(candidate))) {
    const failure = await runCase(testCase, builds[build]);
    if (failure) {
      console.log(`FAIL ${testCase.name} (${build}): ${failure}`);
      failures++;
    } else {
      passed.push(testCase);
    }
  }
  const counts = ['node', 'older'].map((group) => {
    const among = (list) => list.filter((testCase) => groupOf(testCase) === group).length;
    return `${among(passed)} of ${among(cases)} ${group} cases`;
  });
  console.log(`${build}: ${counts.join(' and ')} passed.`);
  return failures;
}

await main(async () => {
  const cases = findCases(process.argv[2]);
  if (cases.length === 0) throw new ScriptError(`Found no case in ${process.argv[2]}.`);
  for (const { reason, names } of leftOut) {
    const matching = cases.filter(({ name }) => names.test(name));
    if (matching.length > 0) console.log(`Left out ${matching.length}: ${reason}.`);
  }
  let failures = 0;
  for (const build of Object.keys(builds)) failures += await runBuild(build, cases);
  if (failures > 0) throw new ScriptError(`Failures: ${failures}.`);
});
