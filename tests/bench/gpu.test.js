import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { writeProductCase } from './product-case.js';

test("--gpu counts both engines' calls, and fails on a wrong output without dropping its figures", (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'tenrec-gpu-'));
  t.after(() => rmSync(folder, { recursive: true }));
  writeProductCase(join(folder, 'wrong'), 2);
  const command = [join(root, 'bench/main.js'), '--gpu', '--seconds=0', '--json=results.json', folder];
  const { status, stderr } = spawnSync(process.execPath, command, { cwd: folder, encoding: 'utf8' });
  assert.equal(status, 1);
  assert.match(stderr, /These models failed: wrong\./);

  const { adapter, hosts } = JSON.parse(readFileSync(join(folder, 'results.json'), 'utf8'));
  assert.match(adapter.name, /\w/);
  const [{ tenrec, peer }] = hosts[0].contests;
  for (const { calls, fault } of [tenrec, peer]) {
    assert.match(fault, /^wrong output: "y" differs/);
    assert.ok(calls.dispatches > 0 && calls.shaders > 0);
    assert.deepEqual([calls.readbacks, calls.pipelines], [1, 0]);
  }
});
