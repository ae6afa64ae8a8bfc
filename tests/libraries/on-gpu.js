// Runs a task in Chromium with `device: 'webgpu'`, and compares that with Tenrec's CPU.
import assert from 'node:assert/strict';
import { checks, checksForGpu } from './checks.js';
import { runInChromium, runInNode } from './projects.js';

/** Runs on the page. */
function watchGpu() {
  const use = { dispatches: 0, readbacks: 0, bytesRead: 0, liveBuffers: 0 };
  const destroyed = new WeakSet();
  function before({ prototype }, method, note) {
    const original = prototype[method];
    prototype[method] = function (...parameters) {
      note(this, ...parameters);
      return original.apply(this, parameters);
    };
  }
  before(GPUComputePassEncoder, 'dispatchWorkgroups', () => use.dispatches++);
  before(GPUDevice, 'createBuffer', () => use.liveBuffers++);
  before(GPUBuffer, 'destroy', (buffer) => {
    if (!destroyed.has(buffer)) use.liveBuffers--;
    destroyed.add(buffer);
  });
  before(GPUBuffer, 'mapAsync', () => use.readbacks++);
  before(GPUCommandEncoder, 'copyBufferToBuffer', (_encoder, _source, _from, target, _to, size) => {
    if (target.usage & GPUBufferUsage.MAP_READ) use.bytesRead += size;
  });
  return use;
}

/** Resolves to what the page asked of the GPU, unless the test `t` is skipped. */
export async function compareGpuWithCpu(t, project, task) {
  const { fetch, isSensible, compare = assert.deepEqual } = checks[task] ?? checksForGpu[task];
  const paths = await fetch(t);
  if (!Object.values(paths).every(Boolean)) return undefined;
  const expected = runInNode(project, task, paths);
  assert.ok(isSensible(expected), JSON.stringify(expected));
  const { result, watched } = await runInChromium(project, task, paths, { device: 'webgpu', watch: watchGpu });
  t.diagnostic(JSON.stringify(watched));
  compare(result, expected);
  assert.ok(watched.dispatches > 0);
  assert.equal(watched.liveBuffers, 0);
  return watched;
}
