// Hub models for tests, by way of the script behind `npm run models`.
import { runPython } from '../../scripts/lib/python.js';
import { findCases } from './case-finder.js';

/** The status with which the Python scripts say that a tool or the network is missing. */
const unavailable = 69;

/** Returns the case of a recipe, fetching it if need be. Where that can't be done, skips the test `t` instead. */
export function hubCase(t, name) {
  const { error, status, stdout } = runPython('models.py', [name]);
  if (error?.code === 'ENOENT') return t.skip('python3 is not on PATH');
  if (status === unavailable)
    return t.skip(`${name} can't be fetched from the hub; npm run models -- ${name} says why`);
  if (status !== 0) throw new Error(`npm run models -- ${name} failed.`, { cause: error });
  return findCases(stdout.trim())[0];
}
