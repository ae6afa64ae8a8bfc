// Works out what a run's GPU tensors and `keepOnGpu` ask of the ports. What can't pass through those goes by way of the heap.
import { refuseOption, TenrecError } from '../base/error.js';
import { formatDims } from '../base/wording.js';
import type { DescribedNumbers } from '../engine/bindings.js';
import type { DivertedRun, RunWishes } from '../running/backend.js';
import { ShapeOnlyFeed } from '../running/inputs.js';
import type { Value } from '../running/values.js';
import { type NumericType, storageOf, type TypedArray } from '../tensors/element-types.js';
import { bufferFor, byteLengthOf, GpuTensor, readBuffer } from '../tensors/gpu-tensor.js';
import type { GpuFeed, Tensor } from '../tensors/tensor.js';
import type { Ports } from './ports.js';

const isOnGpu = (value: unknown): value is GpuFeed =>
  typeof value === 'object' && value !== null && 'buffer' in value && 'dims' in value;

/** A plain copy, so that the caller can't change it. */
function checked(device: GPUDevice, feed: GpuFeed, input: string): GpuFeed {
  const { type, dims, buffer } = feed;
  const refuse = (fault: string) => new TenrecError('invalid-input', `input "${input}" ${fault}.`, { input });
  if (!Object.hasOwn(storageOf, type)) throw refuse('has a buffer, and so must have a numeric type');
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0))
    throw refuse('must have dims that are whole numbers');
  if (typeof Object(buffer).mapAsync !== 'function') throw refuse('has a buffer that is no GPUBuffer');
  if (feed instanceof GpuTensor && feed.device !== device) throw refuse('is on another device than the model');
  const bytes = byteLengthOf(type, dims);
  if (buffer.size < bytes)
    throw refuse(`is ${type} ${formatDims(dims)}, which takes ${bytes} bytes, but its buffer has ${buffer.size}`);
  return { type, dims: [...dims], buffer };
}

function uploaded(device: GPUDevice, { type, dims, data }: Tensor): GpuTensor {
  const { buffer, byteOffset, byteLength } = data as TypedArray;
  if (byteLength > device.limits.maxBufferSize)
    throw new TenrecError('limit', `a result of ${byteLength} bytes is larger than a buffer of this GPU may be.`);
  const target = bufferFor(device, byteLength);
  const bytes = new Uint8Array(target.size);
  bytes.set(new Uint8Array(buffer, byteOffset, byteLength));
  device.queue.writeBuffer(target, 0, bytes);
  return new GpuTensor(device, { type: type as NumericType, dims, buffer: target });
}

function keptPorts({ outputs, keepOnGpu = [] }: RunWishes): Map<number, NumericType> {
  if (!Array.isArray(keepOnGpu)) refuseOption('keepOnGpu', 'an array of names');
  return new Map(
    keepOnGpu.map((name) => {
      const port = outputs.findIndex((output) => output.name === name);
      const type = outputs[port]?.type ?? '';
      if (Object.hasOwn(storageOf, type)) return [port, type as NumericType];
      throw new TenrecError(
        'invalid-input',
        `option "keepOnGpu" names "${String(name)}", which is no numeric output of the model.`,
      );
    }),
  );
}

/** Gives nothing for a run that has nothing to do with the ports. */
export function divert(device: GPUDevice, ports: Ports, wishes: RunWishes): DivertedRun | undefined {
  const { feeds, inputs, outputs, engine, choice } = wishes;
  const given = Object.entries(Object(feeds)).filter((entry): entry is [string, GpuFeed] => isOnGpu(entry[1]));
  const kept = keptPorts(wishes);
  if (given.length === 0 && kept.size === 0 && !choice) return undefined;

  const direct = new Map<number, GpuFeed>();
  const stand: Record<string, unknown> = { ...feeds };
  const reads: Promise<unknown>[] = [];
  for (const [name, feed] of given.map(([name, value]) => [name, checked(device, value, name)] as const)) {
    const port = inputs.findIndex((input) => input.name === name);
    stand[name] = new ShapeOnlyFeed(feed.type, feed.dims);
    if (port < 0) continue;
    if (ports.canRead(feed) && engine.call((model) => model.isOnlyUploaded(port))) direct.set(port, feed);
    else reads.push(readBuffer(device, feed).then((tensor) => [name, tensor]));
  }
  const lateFeeds =
    reads.length > 0
      ? Promise.all(reads).then((entries) => Object.fromEntries(entries as [string, Tensor][]))
      : undefined;
  // The run may be refused before it waits for them.
  lateFeeds?.catch(() => {});
  const snapshots = direct.size > 0 ? ports.snapshotter.take(direct) : undefined;
  const chosen = choice && { port: 0, type: outputs[0]?.type ?? '', choice };
  const portOf = (name: string) => outputs.findIndex((output) => output.name === name);
  return {
    feeds: stand as DivertedRun['feeds'],
    lateFeeds,
    begin() {
      ports.diversions = { feeds: direct, snapshots, kept, chosen };
    },
    end: (hasFailed) => snapshots && ports.snapshotter.giveBack(snapshots, hasFailed),
    take(name) {
      const port = portOf(name);
      if (port === 0 && ports.token !== undefined) return { type: 'int32', dims: [], data: Int32Array.of(ports.token) };
      const buffer = ports.results.get(port);
      if (!buffer) return undefined;
      const { type, dims } = engine.call((model) => model.output(port)) as DescribedNumbers;
      return new GpuTensor(device, { type, dims, buffer }) as unknown as Value;
    },
    finish(results) {
      for (const [name, value] of Object.entries(results)) {
        if (!ports.results.delete(portOf(name)) && kept.has(portOf(name)))
          results[name] = uploaded(device, value as Tensor) as unknown as Value;
      }
      ports.dropResults();
    },
  };
}
