// The filter of resize.ts and the planes of on-cpu.ts, as shaders. A sampler would neither average nor agree between GPUs.
import { causedBy } from '../base/error.js';
import { bufferFor, byteLengthOf } from '../tensors/gpu-tensor.js';
import { bindGroup, checkLimits, createJobBuffer, perDevice, planeStruct, writeJob } from './gpu.js';
import type { ImageSource, Size } from './pixels.js';
import type { Plan } from './plan.js';

const textureUsage = { copyTo: 2, sampled: 4, storage: 8, attachment: 16 };
const groupSide = 8;

const blending = `${planeStruct}
struct Job {
  planes: array<Plane, 4>, background: vec4f, size: vec2i, corner: vec2i, placed: vec2i, antialias: i32, isBytes: i32
}
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var source: texture_2d<f32>;

fn blend(pixel: vec2i, axis: i32) -> vec4f {
  let size = vec2i(textureDimensions(source))[axis];
  let newSize = job.placed[axis];
  let halves = 2 * (pixel - job.corner)[axis] + 1;
  let radius = 2 * select(newSize, max(size, newSize), job.antialias != 0);
  let centre = i32(f32(halves) * f32(size) / f32(2 * newSize));
  let reach = radius / (2 * newSize) + 1;
  var sum = vec4f();
  var total = 0.0;
  var tap = pixel;
  for (var at = max(centre - reach, 0); at <= min(centre + reach, size - 1); at++) {
    let weight = f32(max(radius - abs((2 * at + 1) * newSize - halves * size), 0));
    tap[axis] = at;
    sum += weight * textureLoad(source, tap, 0);
    total += weight;
  }
  return sum / total;
}

@compute @workgroup_size(${groupSide}, ${groupSide})`;

const blendRows = `${blending}
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = i32(id.y) - job.corner.y;
  if (any(id.xy >= textureDimensions(rows)) || row < 0 || row >= job.placed.y) { return; }
  textureStore(rows, id.xy, 255 * blend(vec2i(id.xy), 1));
}
@group(0) @binding(2) var rows: texture_storage_2d<rgba32float, write>;`;

// Four pixels' bytes may share a word, which starts as zero.
const blendColumns = `${blending}
fn main(@builtin(global_invocation_id) id: vec3u) {
  let pixel = vec2i(id.xy);
  if (any(pixel >= job.size)) { return; }
  var colour = job.background;
  if (all(pixel >= job.corner) && all(pixel < job.corner + job.placed)) { colour = blend(pixel, 0); }
  var channels = array(colour.r, colour.g, colour.b, colour.a, dot(colour.rgb, vec3f(0.299, 0.587, 0.114)));
  for (var index = 0; index < 4 && job.planes[index].step > 0; index++) {
    let plane = job.planes[index];
    let value = channels[plane.channel] * plane.scale + plane.shift;
    let at = u32(plane.start + (pixel.y * job.size.x + pixel.x) * plane.step);
    if (job.isBytes == 0) { atomicStore(&words[at], bitcast<u32>(value)); }
    else { atomicOr(&words[at / 4], u32(round(clamp(value, 0, 255))) << (at % 4 * 8)); }
  }
}
@group(0) @binding(2) var<storage, read_write> words: array<atomic<u32>>;`;

/** Gives a texture of the size asked for. It keeps the latest, which serves every frame of a video. */
function keptTexture(device: GPUDevice, format: GPUTextureFormat, usage: number): (size: Size) => GPUTexture {
  let texture: GPUTexture | undefined;
  return (size) => {
    if (texture?.width === size.width && texture.height === size.height) return texture;
    texture?.destroy();
    texture = device.createTexture({ size, format, usage: usage | textureUsage.sampled });
    return texture;
  };
}

const toolsOf = perDevice((device) => {
  const compile = (code: string) =>
    device.createComputePipeline({ layout: 'auto', compute: { module: device.createShaderModule({ code }) } });
  return {
    job: createJobBuffer(device),
    rowPipeline: compile(blendRows),
    columnPipeline: compile(blendColumns),
    pictureOf: keptTexture(device, 'rgba8unorm', textureUsage.copyTo | textureUsage.attachment),
    rowsOf: keptTexture(device, 'rgba32float', textureUsage.storage),
  };
});

let relay: OffscreenCanvasRenderingContext2D | undefined;

/** Some browsers give WebGPU no video, but any canvas. */
function relayed(image: CanvasImageSource, size: Size): OffscreenCanvas {
  relay ??= new OffscreenCanvas(size.width, size.height).getContext('2d') as OffscreenCanvasRenderingContext2D;
  // Setting the size also clears the canvas.
  Object.assign(relay.canvas, size);
  relay.drawImage(image, 0, 0, size.width, size.height);
  return relay.canvas;
}

function upload({ queue }: GPUDevice, image: ImageSource, texture: GPUTexture, size: Size): void {
  try {
    if ('data' in image) {
      queue.writeTexture({ texture }, image.data as Uint8Array<ArrayBuffer>, { bytesPerRow: 4 * size.width }, size);
      return;
    }
    try {
      queue.copyExternalImageToTexture({ source: image }, { texture }, size);
    } catch {
      queue.copyExternalImageToTexture({ source: relayed(image, size) }, { texture }, size);
    }
  } catch (error) {
    // An image from another origin taints a canvas for good.
    relay = undefined;
    throw causedBy(error, 'invalid-input', 'the image could not be read');
  }
}

/** Returns a new buffer with the tensor's elements. Distances are whole numbers, so the filter's weights are exact. */
export function resizeOnGpu(device: GPUDevice, image: ImageSource, imageSize: Size, plan: Plan): GPUBuffer {
  const { type, size, placement } = plan;
  const bytes = byteLengthOf(type, plan.dims);
  checkLimits(device, imageSize);
  checkLimits(device, size, bytes);
  const { job, rowPipeline, columnPipeline, pictureOf, rowsOf } = toolsOf(device);
  const picture = pictureOf(imageSize);
  upload(device, image, picture, imageSize);
  const geometry = [size.width, size.height, placement.x, placement.y, placement.width, placement.height];
  writeJob(device, job, plan.planes, plan.background, [...geometry, +plan.antialias, +(type === 'uint8')]);

  const rows = rowsOf({ width: imageSize.width, height: size.height });
  const buffer = bufferFor(device, bytes);
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  function dispatch(pipeline: GPUComputePipeline, from: GPUTexture, to: GPUBindingResource, { width, height }: Size) {
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindGroup(device, pipeline, [{ buffer: job }, from.createView(), to]));
    pass.dispatchWorkgroups(Math.ceil(width / groupSide), Math.ceil(height / groupSide));
  }
  dispatch(rowPipeline, picture, rows.createView(), rows);
  dispatch(columnPipeline, rows, { buffer }, size);
  pass.end();
  device.queue.submit([encoder.finish()]);
  return buffer;
}
