// Starts other programs for the length of a test, and waits for them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts the server that `command(port)` gives, for the length of a test. Resolves to its origin once it answers. */
export async function startProgram(t, command, { cwd, env } = {}) {
  const port = await freePort();
  const [program, ...args] = command(port);
  // A group of its own lets the programs that it starts end with it.
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  let errors = '';
  child.stderr.on('data', (text) => {
    errors += text;
  });
  const exited = once(child, 'exit');
  t.after(async () => {
    if (child.exitCode === null) process.kill(-child.pid);
    await exited;
  });
  const origin = `http://127.0.0.1:${port}`;
  await eventually(`${program} answers`, () => {
    assert.equal(child.exitCode, null, errors);
    return fetch(`${origin}/status`).then(
      (response) => response.text().then(() => true),
      () => false,
    );
  });
  return origin;
}

/** Resolves to the first truthy result of `attempt`. */
export async function eventually(what, attempt, seconds = 60) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await setTimeout(100)) {
    const result = await attempt();
    if (result) return result;
  }
  assert.fail(`Gave up waiting until ${what}.`);
}
