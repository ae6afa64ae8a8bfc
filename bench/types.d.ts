/** A folder in ONNX's test layout, as tests/support/case-finder.js describes it. */
export interface Case {
  name: string;
  folder: string;
  tolerance?: object;
  dataSets: { inputs: string[]; outputs: string[] }[];
  /** For a quantised model, the folder of its float original. */
  original?: string | undefined;
  /** For a language model, the tokens of a text. The case's inputs are the first few. */
  text?: number[] | undefined;
  /** Whether a cold start goes on to measure how long the model holds the thread. */
  loops?: boolean;
  /** Whether Tenrec runs it through `tenrec/ort`. */
  usesOrt?: boolean;
  /** Whether the means of `--gpu` leave it out. */
  isExtra?: boolean;
  /** In place of an ONNX model and its data: the name of a TFLite file in the folder. */
  tflite?: string;
}

/** A case's model and first data set. */
export interface CaseData {
  modelBytes: Uint8Array;
  feeds: Record<string, import('tenrec').Tensor>;
  expected: Record<string, unknown>;
}

/** What a host is asked to do. */
export interface Job {
  task: 'compare' | 'scale' | 'profile' | 'start' | 'generate' | 'gpu' | 'gpu-tokens';
  cases: Case[];
  threads: number;
  relaxed: boolean;
  /** Time to spend on each model after its warm-up. Slow models overrun it. */
  seconds: number;
  /** For 'generate', the path or URL of the folder that has transformers.js's bundles. */
  transformers?: string | undefined;
  /** For TFLite files, the path or URL of the folder that has LiteRT.js's packages. */
  liteRt?: string | undefined;
}

/** Median times of one run, in milliseconds. */
export interface Timing {
  model: string;
  tenrec: number;
  peer: number;
  /** The threads that Tenrec used, which may be fewer than were asked for. */
  threads: number;
  /** Tenrec on the float original of a quantised model. */
  original?: number;
}

/** A language model's median times in milliseconds, and its sizes in bytes. */
export interface Decoding {
  model: string;
  prompt: { tenrec: number; peer: number };
  token: { tenrec: number; peer: number };
  /** The share of a token's time that Tenrec spends on planning. */
  planning: number;
  file: number;
  heap: number;
  /** The part of the heap that holds the cache and the prompt's activations. */
  working: number;
}

/** The median times of `tenrec/generate` and of what it is set against, in milliseconds. */
export interface Generation {
  model: string;
  /** `run` is `model.run` with the cache as `state`, which returns the logits of every position. */
  prompt: { generate: number; run: number };
  sampling: Record<'topP' | 'topK', { choice: number; token: number }>;
  /** `library` is transformers.js on `tenrec/ort`. */
  token: { generate: number; library: number };
}

/** Median times, in milliseconds. */
export interface Profile {
  model: string;
  /** A whole run without the profiler, copying included. */
  milliseconds: number;
  steps: import('tenrec').ProfileStep[];
  /** How the outputs differ from the expected ones, if they do. */
  mismatch: string | undefined;
}

export type Engine = 'tenrec' | 'peer';

/** What a fresh process or page is given. */
export interface Trial {
  engine: Engine;
  /** The model's path or URL. */
  location: string;
  feeds: CaseData['feeds'];
  threads: number;
  relaxed: boolean;
}

export interface FirstResult {
  milliseconds: number;
  outputs: object;
  memory: import('tenrec').MemoryUse | undefined;
}

/** The longest task while loading and while running, and the slowest abort, in milliseconds. */
export interface Blocking {
  load: number;
  task: number;
  abort?: number;
}

interface TrialResults {
  firstResult: FirstResult;
  blocking: Blocking;
}

export interface Fresh {
  /** `peak` is the most memory that the process held, in bytes, or 0 where that can't be read. */
  run<Name extends keyof TrialResults>(name: Name, trial: Trial): Promise<TrialResults[Name] & { peak: number }>;
  close(): Promise<void>;
}

/** A model's cold start: medians in milliseconds, and sizes in bytes. */
export interface Start {
  model: string;
  firstResult: Record<Engine, number>;
  peak: Record<Engine, number>;
  file: number;
  heap: number;
  arena: number;
  blocking?: Record<Engine, Blocking>;
}

export type Backend = 'cpu' | 'webgpu';

export interface Adapter {
  name: string;
  isHardware: boolean;
}

/** Calls of WebGPU. `shaders` counts from a fresh device to the first result, and the others one warm run. */
export interface Calls {
  shaders: number;
  dispatches: number;
  readbacks: number;
  buffers: number;
  bindGroups: number;
  pipelines: number;
}

/** One engine's part in a contest, with times in milliseconds. An engine that throws has only its `fault`. */
export interface Showing {
  /** From the start of loading, which includes fetching and compiling the engine. */
  firstResult?: number;
  /** The median. */
  warm?: number;
  calls?: Calls;
  /** What it threw, or how its outputs differ from the expected ones. */
  fault?: string | undefined;
}

/** Both engines on one model and one back end, from a fresh start. */
export interface Contest extends Record<Engine, Showing> {
  model: string;
  backend: Backend;
  isExtra?: boolean | undefined;
  /** How many of Tenrec's steps run where. */
  placement?: { gpu: number; cpu: number } | undefined;
}

/** A token's calls, and its median times in milliseconds. */
export interface TokenCost {
  calls: Calls;
  /** In JavaScript and WebAssembly, without the wait for the GPU. */
  script: number;
  whole: number;
}

/** Both engines generating on WebGPU. */
export interface GpuToken extends Record<Engine, TokenCost> {
  model: string;
  timedTokens: number;
}

/** What the page of `--serve` is given. The cases' folders are paths on its server. */
export interface Offer extends Pick<Job, 'cases' | 'threads' | 'relaxed' | 'seconds'> {
  peerVersion: string;
}

/** A model that didn't load, didn't run, or gave wrong outputs. */
export interface Failure {
  model: string;
  error: string;
}

/** A TFLite model that LiteRT.js can't run. */
export interface PeerRefusal {
  model: string;
  refusal: string;
}

export type Outcome = Timing | PeerRefusal | Decoding | Generation | Profile | Start | Contest | GpuToken | Failure;

export interface Host {
  /** With its version, as in "Chromium 156". */
  name: string;
  /** For a host of `--gpu`. */
  adapter?: Adapter;
  /** Reports one outcome for each case, as it comes. */
  run(job: Job, report: (outcome: Outcome) => void): Promise<void>;
  openFresh?(): Promise<Fresh>;
}

export interface HostResults {
  host: string;
  timings: Timing[];
  decodings: Decoding[];
  generations: Generation[];
  starts: Start[];
  contests: Contest[];
  gpuTokens: GpuToken[];
  failures: Failure[];
  /** The models that only Tenrec runs. */
  refusals?: string[];
}

export interface NativeResults {
  version: string;
  milliseconds: Record<string, number>;
}

/** What `--json` writes, and the report reads. */
export interface Results {
  date: string;
  hardware: string;
  peerVersion: string;
  threads: number;
  quantised: boolean;
  /** Whether these are of the kinds of model on which the lead is thinnest. */
  kinds: boolean;
  /** Whether these are of TFLite files, whose peer is LiteRT.js. */
  tflite?: boolean;
  /** Whether these are cold starts. */
  start: boolean;
  /** Whether these are of `tenrec/generate`. */
  generation: boolean;
  /** If these are of WebGPU, what ran it. */
  adapter: Adapter | undefined;
  hosts: HostResults[];
  native: NativeResults | undefined;
}

/** How many times as fast as the peer an engine is on a model, and both their times. */
export interface Speedup {
  model: string;
  ratio: number;
  milliseconds: number;
  peer: number;
}
