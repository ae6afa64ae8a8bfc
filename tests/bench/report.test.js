import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';

const floatSection = 'Before\n<!-- results:start -->\nstale\n<!-- results:end -->\nAfter\n';
const quantisedSection = '<!-- quantised:start -->\n<!-- quantised:end -->\n';
const otherSections = ['start', 'generation', 'webgpu', 'webgpu-tokens']
  .map((name) => `<!-- ${name}:start -->\n<!-- ${name}:end -->\n`)
  .join('');
const emptyPage = floatSection + otherSections + quantisedSection;

/** Runs the report on two models' results, with `changes` made to them, and returns how it ended and a reader of its files. */
function report(t, failures, changes) {
  const folder = mkdtempSync(join(tmpdir(), 'tenrec-report-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const timings = [
    { model: 'small', tenrec: 0.5, peer: 1, threads: 1 },
    { model: 'a&b', tenrec: 100, peer: 800, threads: 1 },
  ];
  const results = {
    date: '2026-01-01',
    hardware: 'a processor',
    peerVersion: '1.30.0',
    threads: 1,
    hosts: [{ host: 'Chromium 156', timings, failures }],
    native: { version: '1.32.0', milliseconds: { small: 1, 'a&b': 200 } },
    ...changes,
  };
  writeFileSync(join(folder, 'results.json'), JSON.stringify(results));
  writeFileSync(join(folder, 'page.md'), emptyPage);
  const command = [join(root, 'bench/report/main.js'), '--page', 'page.md', 'results.json'];
  const { status, stderr } = spawnSync(process.execPath, command, { cwd: folder, encoding: 'utf8' });
  return { status, stderr, read: (file) => readFileSync(join(folder, file), 'utf8') };
}

test('the report replaces what is between the markers with ratios, their mean and the lowest', (t) => {
  const { status, stderr, read } = report(t, []);
  assert.equal(status, 0, stderr);
  const page = read('page.md');
  assert.match(page, /^Before\n<!-- results:start -->\n.*\n<!-- results:end -->\nAfter\n/s);
  assert.ok(page.endsWith(quantisedSection));
  assert.doesNotMatch(page, /stale/);
  assert.deepEqual(page.match(/^\|.*/gm).slice(2), [
    '| small | **2.00x** (0.500 / 1.00) | **1.00x** (1.00 / 1.00) |',
    '| a&b | **8.00x** (100 / 800) | **4.00x** (200 / 800) |',
    '| **Geometric mean** | **4.00x** | **2.00x** |',
    '| **Lowest** | **2.00x** | **1.00x** |',
  ]);
  assert.match(read('performance.svg'), />a&amp;b<.*>8\.00x<.*>small<.*>2\.00x<.*>Geometric mean<.*>4\.00x</s);
});

test('the report refuses results in which a model failed', (t) => {
  const { status, stderr, read } = report(t, [{ model: 'broken', error: 'wrong output' }]);
  assert.equal(status, 1);
  assert.match(stderr, /broken failed in Chromium 156/);
  assert.equal(read('page.md'), emptyPage);
});

test('the report gives quantised results their own section, and leaves the float one as it is', (t) => {
  const timings = [{ model: 'encoder', tenrec: 10, peer: 20, original: 15, threads: 1 }];
  const decodings = [
    {
      model: 'decoder',
      prompt: { tenrec: 500, peer: 1500 },
      token: { tenrec: 25, peer: 500 },
      planning: 0.031,
      file: 200e6,
      heap: 260e6,
      working: 40e6,
    },
  ];
  const hosts = [{ host: 'Node.js 26', timings, decodings, failures: [] }];
  const { status, stderr, read } = report(t, [], { quantised: true, hosts });
  assert.equal(status, 0, stderr);
  const page = read('page.md');
  assert.ok(page.startsWith(floatSection));
  assert.deepEqual(page.match(/^\| ..coder.*/gm), [
    '| encoder | Node.js 26 | **2.00x** (10.0 / 20.0) | **1.50x** (10.0 / 15.0) |',
    '| decoder | Node.js 26 | **20.00x** (40.0 / 2.00) | **3.00x** (500 / 1500) | **3.1%** | **1.10x** (260 - 40 against 200) |',
  ]);
});

test('the report gives cold starts their own section, with the longest tasks of the models that have them', (t) => {
  const start = {
    firstResult: { tenrec: 50, peer: 400 },
    peak: { tenrec: 2e8, peer: 6e8 },
    file: 9e7,
    heap: 1e8,
    arena: 2e6,
  };
  const blocking = { tenrec: { load: 150, task: 25, abort: 12 }, peer: { load: 900, task: 500 } };
  const starts = [
    { model: 'small', ...start },
    { model: 'large', ...start, blocking },
  ];
  const { status, stderr, read } = report(t, [], {
    start: true,
    hosts: [{ host: 'Node.js 26', starts, failures: [] }],
  });
  assert.equal(status, 0, stderr);
  const page = read('page.md');
  assert.ok(page.startsWith(floatSection));
  const figures = '**8.00x** (50.0 / 400) | **200** (peer 600) | **100** (file 90, arena 2.0)';
  assert.deepEqual(page.match(/^\| (small|large).*/gm), [
    `| small | Node.js 26 | ${figures} |`,
    `| large | Node.js 26 | ${figures} |`,
    '| large | Node.js 26 | **150** (peer 900) | **25.0** (peer 500) | **12.0** |',
  ]);
});

test('the report gives generation its own section', (t) => {
  const generation = {
    model: 'decoder',
    prompt: { generate: 4000, run: 6000 },
    sampling: { topP: { choice: 0.5, token: 25 }, topK: { choice: 0.25, token: 25 } },
    token: { generate: 40, library: 44 },
  };
  const hosts = [{ host: 'Node.js 26', generations: [generation], failures: [] }];
  const { status, stderr, read } = report(t, [], { generation: true, hosts });
  assert.equal(status, 0, stderr);
  const page = read('page.md');
  assert.ok(page.startsWith(floatSection));
  assert.deepEqual(page.match(/^\| decoder.*/gm), [
    '| decoder | Node.js 26 | **1.50x** (4000 / 6000) | **2.0%** (0.500 / 25.0) | **1.0%** (0.250 / 25.0) | **10.0%** (44.0 / 40.0) |',
  ]);
});

/** The page that the report writes for three models on an adapter. The peer is wrong on one and can't run another. */
function gpuPage(t, adapter) {
  const showing = (warm, dispatches, shaders) => ({
    firstResult: 100 * warm,
    warm,
    calls: { dispatches, shaders, readbacks: 1, buffers: 0, bindGroups: dispatches, pipelines: 0 },
  });
  const tenrec = showing(1, 10, 4);
  const contests = [
    { model: 'extra', isExtra: true, tenrec, peer: showing(50, 500, 50) },
    { model: 'first', tenrec, peer: showing(2, 20, 4) },
    { model: 'second', tenrec, peer: { ...showing(8, 80, 16), fault: 'wrong output: "y" differs' } },
    { model: 'third', tenrec, peer: { fault: 'Error: no kernel' } },
  ].map((contest) => ({ ...contest, backend: 'webgpu', placement: { gpu: 10, cpu: 2 } }));
  const { status, stderr, read } = report(t, [], { adapter, hosts: [{ host: 'Node.js 26', contests, failures: [] }] });
  assert.equal(status, 0, stderr);
  assert.ok(read('page.md').startsWith(floatSection));
  return read('page.md');
}

test("for a software adapter the report gives counts and the peer's faults, and no times", (t) => {
  const page = gpuPage(t, { name: 'llvmpipe', isHardware: false });
  assert.match(page, /has not been timed on hardware.*on llvmpipe, a software adapter/s);
  assert.doesNotMatch(page, /, ms/);
  assert.deepEqual(page.match(/^\| [^|]*\| [^|]*/gm).slice(2), [
    '| first | **0.50x** (10 / 20) ',
    '| second | **0.13x** (10 / 80) ',
    '| third | **n/a** (10 / -) ',
    '| **Geometric mean** | **0.25x** (2 of 3 models) ',
    '| extra | **0.02x** (10 / 500) ',
  ]);
  assert.match(page, /^- second: `onnxruntime-web: wrong output.*\n- third: `onnxruntime-web: Error: no kernel`/m);
});

test('for a hardware adapter the report gives times too', (t) => {
  const page = gpuPage(t, { name: 'a graphics card', isHardware: true });
  assert.doesNotMatch(page, /not been timed|software/);
  assert.match(page, /on a graphics card\./);
  assert.deepEqual(page.match(/^\| first.*/gm), [
    '| first | **2.00x** (100 / 200) | **2.00x** (1.00 / 2.00) |',
    '| first | **0.50x** (10 / 20) | **1.00x** (1 / 1) | **1.00x** (4 / 4) | **0, 10, 0** (peer 0, 20, 0) | **2** (of 12) |',
  ]);
});

test("the report gives a token's costs on any adapter, and its speed only on hardware", (t) => {
  const cost = (dispatches, readbacks, script, whole) => ({
    calls: { dispatches, readbacks, bindGroups: 4 },
    script,
    whole,
  });
  const gpuTokens = [{ model: 'decoder', tenrec: cost(400, 1, 2, 10), peer: cost(1600, 20, 20, 40) }];
  const rowOn = (isHardware) => {
    const hosts = [{ host: 'Node.js 26', gpuTokens, failures: [] }];
    const { status, stderr, read } = report(t, [], { generation: true, adapter: { name: 'a GPU', isHardware }, hosts });
    assert.equal(status, 0, stderr);
    return /webgpu-tokens:start.*?^(\| decoder.*?)$/ms.exec(read('page.md'))[1];
  };
  const costs =
    '| decoder | **0.25x** (400 / 1600) | **0.05x** (1 / 20) | **1.00x** (4 / 4) | **0.10x** (2.00 / 20.0) |';
  assert.equal(rowOn(false), costs);
  assert.equal(rowOn(true), `${costs} **4.00x** (100 / 25.0) |`);
});
