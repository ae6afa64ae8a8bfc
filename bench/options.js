// @ts-check
import { parseArgs } from 'node:util';
import { ScriptError } from '../scripts/lib/commands.js';
import { dawnHost } from './hosts/dawn.js';
import { nodeHost } from './hosts/node.js';
import { installLiteRt, tfliteCases } from './litert/suite.js';
import { chooseCases } from './suite.js';

const usage = `Usage: npm run bench -- [options] [model or folder...]

Times Tenrec beside onnxruntime-web, by default on the suite of 20 float models. A language model is timed on
reading a prompt and on decoding.

  --quantised      the suite of quantised models instead
  --kinds          the kinds of model on which the lead is thinnest instead
  --tflite         MediaPipe's TFLite models, or the files that you name, beside LiteRT.js in Chromium.
                   With --quantised, a model in int8
  --start          cold starts instead: the time to a first result, memory, and the longest task
  --generation     tenrec/generate instead: a long prompt, sampling, and transformers.js beside it
  --gpu            WebGPU instead, in Node.js with Dawn: counts of calls, and times. Without a GPU, on lavapipe.
                   With --generation, what a language model's token costs there
  --serve          serve a page that times both engines on the CPU and on WebGPU, in whatever browser opens it
  --hosts LIST     from node (the newest found), node20 and the like, chromium, firefox, or all
                   (default: node,chromium; with --profile or --generation, node)
  --threads N      for each engine (default: 1)
  --filter REGEX   only models whose names match
  --seconds S      time for each model after its warm-up (default: 3; on lavapipe, 1; with --profile, 0.5)
  --no-relaxed     keep Tenrec from using relaxed SIMD
  --scaling        take Tenrec on one thread as the peer
  --native         add native ONNX Runtime, by way of Python
  --json FILE      write the results there, for npm run bench:report
  --profile        Tenrec alone: time by operator, and by operator and shapes
  --top N          lines of shapes in a profile (default: 15)`;

const allHosts = 'chromium,node,node20,firefox';

/** @param {string} name */
async function hostNamed(name) {
  // Loading the browser driver would delay every quick run in Node.js.
  if (name === 'chromium') return (await import('./hosts/browsers.js')).chromiumHost();
  if (name === 'firefox') return (await import('./hosts/browsers.js')).firefoxHost();
  const node = /^node(\d+)?$/.exec(name);
  if (node) return nodeHost(node[1] ? Number(node[1]) : undefined);
  throw new ScriptError(`There is no host "${name}". Choose from: ${allHosts}.`);
}

/**
 * @param {string} option
 * @param {string} text
 */
function count(option, text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new ScriptError(`--${option} must be a whole number above zero, not "${text}".`);
}

function parse() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        quantised: { type: 'boolean', default: false },
        kinds: { type: 'boolean', default: false },
        tflite: { type: 'boolean', default: false },
        start: { type: 'boolean' },
        generation: { type: 'boolean' },
        gpu: { type: 'boolean' },
        serve: { type: 'boolean' },
        hosts: { type: 'string' },
        threads: { type: 'string', default: '1' },
        filter: { type: 'string', default: '' },
        seconds: { type: 'string' },
        'no-relaxed': { type: 'boolean' },
        scaling: { type: 'boolean' },
        native: { type: 'boolean' },
        json: { type: 'string' },
        profile: { type: 'boolean' },
        top: { type: 'string', default: '15' },
        help: { type: 'boolean' },
      },
    });
    return { ...values, positionals, filter: new RegExp(values.filter) };
  } catch (error) {
    throw new ScriptError(`${error instanceof Error ? error.message : error}\n${usage}`);
  }
}

/**
 * @param {Record<string, unknown>} values
 * @param {string} option
 * @param {string[]} others
 */
function refuseTogether(values, option, others) {
  const other = others.find((name) => values[name]);
  if (values[option] && other) throw new ScriptError(`--${option} doesn't go with --${other}.`);
}

/** Reads the command line, and finds the hosts and cases that it names. */
export async function readOptions() {
  const values = parse();
  if (values.help) {
    console.log(usage);
    process.exit();
  }
  const { quantised, kinds, tflite, start, generation, gpu, serve, profile, scaling, native, json } = values;
  if ((profile || scaling) && (native || json))
    throw new ScriptError('--profile and --scaling go with neither --native nor --json.');
  if (start && (quantised || profile || scaling || native))
    throw new ScriptError('--start goes with none of --quantised, --profile, --scaling and --native.');
  if (generation && (start || quantised || profile || scaling || native || values['no-relaxed']))
    throw new ScriptError(
      '--generation goes with none of --start, --quantised, --profile, --scaling, --native and --no-relaxed.',
    );
  const cpuOptions = ['quantised', 'start', 'profile', 'scaling', 'native', 'hosts'];
  refuseTogether(values, 'gpu', cpuOptions);
  refuseTogether(values, 'serve', [...cpuOptions, 'generation', 'gpu', 'json']);
  refuseTogether(values, 'kinds', ['quantised', 'start', 'generation', 'gpu', 'serve']);
  refuseTogether(values, 'tflite', ['kinds', 'start', 'generation', 'gpu', 'serve', 'scaling', 'native', 'hosts']);
  const cpuSuite = start ? 'start' : quantised ? 'quantised' : kinds ? 'kinds' : 'float';
  const suite = generation ? 'generation' : gpu || serve ? 'gpu' : cpuSuite;
  const dawn = gpu ? await dawnHost() : undefined;
  const seconds = Number(values.seconds ?? (profile ? 0.5 : dawn && !dawn.adapter?.isHardware ? 1 : 3));
  if (!(seconds >= 0)) throw new ScriptError(`--seconds must be a number, zero or more, not "${values.seconds}".`);
  const usualHosts = tflite ? 'chromium' : profile || generation ? 'node' : 'node,chromium';
  const hosts = values.hosts === 'all' ? allHosts : (values.hosts ?? usualHosts);
  const cpuTask = generation ? 'generate' : start ? 'start' : profile ? 'profile' : scaling ? 'scale' : 'compare';

  /** @type {import('./types.js').Job} */
  const job = {
    task: gpu ? (generation ? 'gpu-tokens' : 'gpu') : cpuTask,
    cases: tflite
      ? tfliteCases(values.positionals, quantised, values.filter)
      : chooseCases(values.positionals, suite, values.filter),
    liteRt: tflite && !profile ? installLiteRt() : undefined,
    threads: count('threads', values.threads),
    relaxed: !values['no-relaxed'],
    seconds,
  };
  return {
    job,
    hosts: serve ? [] : dawn ? [dawn] : await Promise.all(hosts.split(',').map(hostNamed)),
    serve,
    quantised,
    kinds,
    tflite,
    native,
    json,
    top: count('top', values.top),
  };
}
