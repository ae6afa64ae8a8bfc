// @ts-check
// The page of `--serve`: its form, its progress and the export of its results.
import { formatAdapter } from '../format.js';
import { findAdapter } from '../gpu/adapter.js';
import { engineNames } from '../gpu/figures.js';
import { holdInFrame } from './frames.js';
import { backendNames, element, fillTable } from './table.js';

/** @import { Backend, Case, Contest, Offer } from '../types.js' */

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {HTMLFormElement} */
const form = byId('form');
/** @type {HTMLProgressElement} */
const progress = byId('progress');
/** @param {string} text */
const say = (text) => byId('status').replaceChildren(text);

/** @type {Offer} */
const { cases, peerVersion, ...terms } = await (await fetch('/offer')).json();
const adapter = await findAdapter().catch(() => undefined);
/** @type {Contest[]} */
let contests = [];
let stopper = new AbortController();

function describeAdapter() {
  if (!navigator.gpu) return 'This browser has no WebGPU, so only the CPU can be timed.';
  if (!adapter) return 'WebGPU has no adapter in this browser, so only the CPU can be timed.';
  const caveat = adapter.isHardware ? '' : " Its speed says little about a GPU's.";
  return `The WebGPU adapter is ${formatAdapter(adapter)}.${caveat}`;
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} label
 */
function checkbox(name, value, label, isAvailable = true) {
  const input = Object.assign(element('input'), {
    type: 'checkbox',
    name,
    value,
    checked: isAvailable,
    disabled: !isAvailable,
  });
  return element('label', input, label);
}

/** @param {boolean} isRunning */
function showRunning(isRunning) {
  byId('choices').disabled = isRunning;
  byId('run').disabled = isRunning;
  byId('stop').disabled = !isRunning;
  progress.hidden = !isRunning;
}

function showResults() {
  fillTable(byId('table'), contests);
  byId('results').hidden = contests.length === 0;
}

/**
 * @param {Case} testCase
 * @param {Backend} backend
 * @returns {Promise<Contest | undefined>}
 */
async function measure(testCase, backend) {
  const title = `${progress.value + 1} of ${progress.max}: ${testCase.name} on ${backendNames[backend]}`;
  say(title);
  const { signal } = stopper;
  /** @param {keyof typeof engineNames | 'warm'} stage */
  function onStage(stage) {
    // A removed frame may still settle a few promises.
    if (!signal.aborted) say(`${title}, ${stage === 'warm' ? 'warm runs' : `${engineNames[stage]}'s first result`}`);
  }
  const located = { ...testCase, folder: location.origin + testCase.folder };
  try {
    return await holdInFrame(signal, located, { ...terms, backend }, { onStage });
  } catch (error) {
    const failed = { fault: `not measured (${error})` };
    return { model: testCase.name, backend, tenrec: failed, peer: failed };
  }
}

async function run() {
  const choices = new FormData(form);
  const chosen = cases.filter(({ folder }) => choices.getAll('model').includes(folder));
  const backends = /** @type {Backend[]} */ (choices.getAll('backend'));
  const rows = chosen.flatMap((testCase) => backends.map((backend) => ({ testCase, backend })));
  if (rows.length === 0) return say('Pick at least one model and one back end.');
  terms.threads = Number(choices.get('threads'));
  contests = [];
  stopper = new AbortController();
  Object.assign(progress, { max: rows.length, value: 0 });
  showResults();
  showRunning(true);
  for (const { testCase, backend } of rows) {
    const contest = await measure(testCase, backend);
    if (!contest) break;
    progress.value = contests.push(contest);
    showResults();
  }
  showRunning(false);
  say(stopper.signal.aborted ? 'Stopped.' : 'Done.');
}

function resultsAsJson() {
  const { userAgent: browser, hardwareConcurrency: cores } = navigator;
  const date = new Date().toISOString().slice(0, 10);
  return `${JSON.stringify({ date, browser, cores, adapter: adapter ?? null, peerVersion, ...terms, contests }, undefined, 2)}\n`;
}

byId('peer').append(` ${peerVersion}`);
byId('adapter').replaceChildren(describeAdapter());
byId('models').append(...cases.map(({ name, folder }) => checkbox('model', folder, name)));
byId('backends').append(
  checkbox('backend', 'cpu', backendNames.cpu),
  checkbox('backend', 'webgpu', backendNames.webgpu, Boolean(adapter)),
);
Object.assign(byId('threads'), { value: terms.threads, max: Math.max(terms.threads, navigator.hardwareConcurrency) });
showRunning(false);

form.addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
for (const [id, checked] of Object.entries({ all: true, none: false })) {
  byId(id).addEventListener('click', () => {
    for (const input of byId('models').querySelectorAll('input')) input.checked = checked;
  });
}
byId('stop').addEventListener('click', () => stopper.abort());
byId('save').addEventListener('click', () => {
  const href = `data:application/json,${encodeURIComponent(resultsAsJson())}`;
  Object.assign(element('a'), { href, download: 'tenrec-bench.json' }).click();
});
byId('copy').addEventListener('click', () =>
  navigator.clipboard.writeText(resultsAsJson()).then(
    () => say('Copied.'),
    () => say('The browser refused the clipboard. Save the results instead.'),
  ),
);
