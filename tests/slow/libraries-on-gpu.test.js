// The libraries with `device: 'webgpu'`, in Chromium on SwiftShader. The `libraries` step has the int8 embeddings.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checks, checksForGpu } from '../libraries/checks.js';
import { compareGpuWithCpu } from '../libraries/on-gpu.js';
import { switchedProject } from '../libraries/projects.js';
import { needsChromium } from '../support/browser.js';

/** The logits of SmolLM2 for a prompt of eight tokens and five more, and the runs' status words. */
const ofSmolLm = (8 + 5) * 49152 * 4 + 1000;
/** This export also gives the weights of its 24 heads' attention, over 1,500 frames and fewer than 48 tokens. */
const ofWhisper = (1500 * (384 + 24 * 1500) + 48 * (51865 + 24 * (1500 + 48))) * 4;
/** Neither leaves room for a cache. */
const mostBytesRead = { generate: ofSmolLm, generateInHalf: ofSmolLm, transcribe: ofWhisper };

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
