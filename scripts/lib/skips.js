import { ScriptError } from './commands.js';

/** CI sets this, because there a suite that didn't run must not look like one that passed. */
const skipsFail = Boolean(process.env.TENREC_NO_SKIPS);

/**
 * Says that something was skipped, or fails where nothing may be.
 * @param {string} what
 */
export function skip(what) {
  if (skipsFail) throw new ScriptError(`Nothing may be skipped, but this was: ${what}`);
  console.log(`SKIPPED ${what}`);
}

/**
 * A node:test reporter that lists the skipped tests.
 * @param {AsyncIterable<import('node:test/reporters').TestEvent>} events
 */
export default async function* reportSkips(events) {
  const skipped = [];
  for await (const event of events) {
    if (event.type === 'test:pass' && event.data.skip) skipped.push(`SKIPPED ${event.data.name}: ${event.data.skip}\n`);
  }
  yield* skipped;
  if (skipped.length > 0 && skipsFail) {
    yield 'Nothing may be skipped.\n';
    process.exitCode = 1;
  }
}
