// Opens a page in WebKitGTK, on a virtual screen.
import assert from 'node:assert/strict';
import { findPrograms } from '../../scripts/lib/commands.js';
import { startProgram } from './programs.js';

const [webKitDriver] = findPrograms('WebKitWebDriver');
const [virtualScreen] = findPrograms('xvfb-run');

export const needsWebKit = { skip: !(webKitDriver && virtualScreen) && 'WebKitWebDriver or xvfb-run is not on PATH' };

/** It stays open until the test ends. */
export async function openWebKit(t, url) {
  const driver = await startProgram(t, (port) => [virtualScreen, '--auto-servernum', webKitDriver, `--port=${port}`]);
  async function command(path, body) {
    const response = await fetch(driver + path, { method: 'POST', body: JSON.stringify(body) });
    const { value } = await response.json();
    assert.ok(response.ok, value?.message);
    return value;
  }
  const { sessionId } = await command('/session', { capabilities: {} });
  await command(`/session/${sessionId}/url`, { url });
}
