// The page's side of code.test.js.
import * as tenrec from 'tenrec';
import { sections, variables } from './fragments.js';

/** Imports a block with what it assumes as globals, and resolves to `[actual, expected]` for each claim about it. */
export async function runFragment(url, section) {
  const claims = [];
  const claim = (actual, expected) => claims.push([actual, expected]);
  const { given, check } = sections[section] ?? {};
  Object.assign(globalThis, tenrec, await variables(), await given?.(), { claim });
  const { read } = await import(url).catch((error) => {
    if (error instanceof ReferenceError) throw new Error(`${error.message}. Supply it in tests/docs/fragments.js.`);
    throw error;
  });
  await check?.(new Proxy({}, { get: (_, name) => read(name) }), claim);
  return claims;
}
