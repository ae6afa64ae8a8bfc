// What the docs' blocks assume besides the exports of 'tenrec', and what must hold after them. This runs on the page.
import { load, tensor } from 'tenrec';
import * as ort from 'tenrec/ort';
import { buildModel, node } from '../support/model-builder.js';
import { formula, ints, noise } from '../support/tensors.js';

/** Pages whose blocks go on from one another, and so run as one program. Elsewhere each block stands alone. */
export const stories = ['docs/graphs.md'];

function redCanvas() {
  const canvas = new OffscreenCanvas(320, 240);
  const context = canvas.getContext('2d');
  context.fillStyle = 'red';
  context.fillRect(0, 0, canvas.width, canvas.height);
  return { canvas, context };
}

async function redVideo() {
  const video = Object.assign(document.createElement('video'), { muted: true });
  const source = Object.assign(document.createElement('canvas'), { width: 320, height: 240 });
  video.srcObject = source.captureStream();
  source.getContext('2d').drawImage(redCanvas().canvas, 0, 0);
  await video.play();
  return video;
}

/** Its mask is white where the picture's red is above zero. */
function masker(side) {
  const masking = formula('mask = Sign(Gather(pixels, first, axis=1))', { first: ints([0], []) });
  return buildModel({ inputs: { pixels: ['float32', [1, 3, side, side]] }, ...masking, outputs: ['mask'] });
}

/** The free variables that any block may use. */
export async function variables() {
  const url = 'models/digits.onnx';
  const data = new Float32Array(3 * 224 * 224).fill(1);
  return {
    url,
    bytes: await (await fetch(url)).arrayBuffer(),
    data,
    pixels: tensor(data, [1, 3, 224, 224]),
    input: noise([1, 576]),
    sr: tensor(16000n),
    bar: document.createElement('progress'),
    ...redCanvas(),
  };
}

const classifies = { check: ({ logits }, claim) => claim(Array.from(logits.data, Math.round), [1, 1, 1]) };

const generates = {
  given() {
    const shown = [];
    return { promptIds: [3, 1, 4], shown, show: (token) => shown.push(token) };
  },
  check: ({ shown }, claim) => claim(shown.length > 0 && shown.every(Number.isInteger), true),
};

/**
 * By page and heading. `given()` has more variables for the section's blocks, and `check(scope, claim)` can read the
 * variables of each, once it has run, and calls `claim(actual, expected)`.
 */
export const sections = {
  'docs/api.md: API reference': classifies,
  'docs/api.md: In a worker': classifies,
  'docs/api.md: Progress': { check: ({ bar }, claim) => claim(bar.value, 1) },
  'docs/api.md: State': { check: ({ output }, claim) => claim(output.dims, [1, 1]) },

  'docs/api.md: Operators in JavaScript': {
    async check({ asFunction, asExpansion }, claim) {
      const graph = { inputs: { x: ['float32', [2]] }, nodes: [node('com.example.Cube', 'x', 'y')], outputs: ['y'] };
      for (const op of [asFunction, asExpansion]) {
        const model = await load(buildModel({ ...graph, opsets: { 'com.example': 1 } }), { ops: [op] });
        claim([...model.runSync({ x: tensor([2, -3]) }).y.data], [8, -27]);
      }
    },
  },

  'docs/api.md: `tenrec/image`': {
    given: async () => ({ video: await redVideo(), model: await load(masker(224)) }),
    check: ({ context }, claim) => claim([...context.getImageData(9, 9, 1, 1).data], [255, 255, 255, 255]),
  },

  'docs/api.md: Pictures for a worker': {
    given: () => ({ frame: new VideoFrame(redCanvas().canvas, { timestamp: 0 }) }),
    check: ({ logits }, claim) => claim(Array.from(logits.data, Math.round), [1, 0, 0]),
  },

  'docs/api.md: Pictures on the GPU': {
    given: async () => ({
      video: await redVideo(),
      model: await load(masker(256), { backend: 'webgpu' }),
      canvas: new OffscreenCanvas(1, 1),
    }),
    check: ({ canvas }, claim) => claim([canvas.width, canvas.height], [256, 256]),
  },

  'docs/api.md: `tenrec/ort`': {
    given: () => ({ data: Float32Array.of(1, 2, 3) }),
    check: ({ results }, claim) => claim([...results.y.data], [2, 4, 6]),
  },

  'docs/formats.md: TFLite and `.ort` files': {
    given: async () => ({ video: await redVideo() }),
    check: ({ results }, claim) => claim(results.y.dims, [1, 192, 192, 3]),
  },

  'docs/generating.md: Generating tokens': generates,
  'docs/generating.md: Encoders and decoders': generates,

  'docs/hosts.md: Hosts': { check: ({ model }, claim) => claim(model.engine.build, 'simd') },

  'docs/limits.md: Untrusted models': {
    given: () => ({ feeds: { image: noise([1, 1, 28, 28]) } }),
    check: ({ results }, claim) => claim(results.probabilities.dims, [1, 10]),
  },

  'docs/migrating.md: GPU tensors': {
    given: () => ({ ort }),
    check: ({ doubled }, claim) => claim([...doubled], [2, 4, 6]),
  },

  'docs/migrating.md: Going further with `state`': {
    given: async () => ({
      ort,
      session: await ort.InferenceSession.create('silero-vad.onnx'),
      frames: [noise([1, 576], 1), noise([1, 576], 2)],
    }),
    // Both ways must end with the same state, and so hear the next frame alike.
    async check({ session, state, model, input, sr }, claim) {
      claim(model.runSync({ input, sr }).output.data, (await session.run({ input, sr, state })).output.data);
    },
  },

  'examples/graphs/README.md: Editing graphs': { check: ({ boxes }, claim) => claim(boxes.dims, [1, 1200, 4]) },
};
