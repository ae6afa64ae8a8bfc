// The libraries with `device: 'webgpu'`, in Chromium on SwiftShader. The `libraries` step has the int8 embeddings.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checks, checksForGpu } from '../libraries/checks.js';
import { compareGpuWithCpu } from '../libraries/on-gpu.js';
import { switchedProject } from '../libraries/projects.js';
import { needsChromium } from '../support/browser.js';

/** SmolLM2's logits for a prompt of eight tokens and five more. */
const logitBytes = (8 + 5) * 49152 * 4;
/** For the other outputs. A cache that was read back would come to megabytes. */
const slack = 10_000;
const mostBytesRead = { generate: logitBytes + slack, generateInHalf: logitBytes + slack };

test('libraries on WebGPU give what they do on the CPU', needsChromium, async (t) => {
  const project = switchedProject(t);
  for (const task of ['embedInFloat', 'generate', 'generateInHalf', 'transcribe', 'speakBriefly']) {
    const { title, skip } = checks[task] ?? checksForGpu[task];
    await t.test(title, { skip }, async (t) => {
      const use = await compareGpuWithCpu(t, project, task);
      if (use && task in mostBytesRead) assert.ok(use.bytesRead <= mostBytesRead[task], `${use.bytesRead} bytes`);
    });
  }
});
