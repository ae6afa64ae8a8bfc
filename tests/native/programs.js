// Starts the programs that are built under sanitizers: the native ones, or those of TENREC_CHECKED_WASM.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkedWasmFolder, nativeFolder } from '../../scripts/lib/build.js';

/** Resolves to what the program prints. A sanitizer's report becomes the error's message. */
export function runProgram(name, args) {
  const [program, ...first] = process.env.TENREC_CHECKED_WASM
    ? [process.execPath, join(checkedWasmFolder, `${name}.cjs`)]
    : [join(nativeFolder, name)];
  return new Promise((resolve, reject) => {
    execFile(program, [...first, ...args], (error, stdout, stderr) =>
      error ? reject(new Error(`${name} failed (${error.signal ?? error.code}):\n${stderr}`)) : resolve(stdout),
    );
  });
}

/** A folder that goes when the test ends. */
export function scratchFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), 'tenrec-'));
  context.after(() => rmSync(folder, { recursive: true }));
  return folder;
}
