import type { Bound } from './binding.js';
import { uniformBytes } from './gpu.js';
import type { Memory } from './memory.js';
import type { Timer } from './timer.js';
import { firstGroupWord, ticketWord } from './uniforms.js';

/** Some of the workgroups of a dispatch. */
export interface Slice {
  bound: Bound;
  firstGroup: number;
  groups: number;
  /** The number of its step among those that are being waited for. */
  ticket: number;
}

/** In words. No device asks for more. */
const offsetAlignment = 64;
/** No device allows fewer. */
const mostGroups = 65535;
/** In milliseconds at the GPU's best rate. Nothing else can use it meanwhile, so these are about a frame and a few. */
const submissionTime = 10;
const sliceTime = 50;
/** Less than this is over before the system would think the GPU hung. */
const leastSliceWork = 4e9;

/** Cuts a dispatch that has too many workgroups, or that would hold the GPU too long. */
export function slicesOf(memory: Memory, bound: Bound, ticket: number): Slice[] {
  const { groups, work } = bound.dispatch;
  const mostWork = Math.max(sliceTime * memory.gpu.workPerMillisecond, leastSliceWork);
  const size = Math.min(Math.ceil(groups / Math.max(Math.ceil(work / mostWork), 1)), mostGroups);
  const slices: Slice[] = [];
  for (let firstGroup = 0; firstGroup < groups; firstGroup += size)
    slices.push({ bound, firstGroup, groups: Math.min(size, groups - firstGroup), ticket });
  return slices;
}

/** The dispatches that go to the GPU together. */
export class Submission {
  slices: Slice[] = [];
  readonly #memory: Memory;
  readonly #uniforms: Int32Array<ArrayBuffer>;
  #words = 0;
  #work = 0;

  constructor(memory: Memory) {
    this.#memory = memory;
    this.#uniforms = new Int32Array(memory.uniforms.bytes / 4);
  }

  get isFull(): boolean {
    const isLong = this.#work > submissionTime * this.#memory.gpu.workPerMillisecond;
    return isLong || this.#words + uniformBytes / 4 > this.#uniforms.length;
  }

  /** Its pipeline must be ready. */
  add(slice: Slice): void {
    const { uniforms, dispatch } = slice.bound;
    this.#uniforms.set(uniforms, this.#words);
    this.#uniforms[this.#words + firstGroupWord] = slice.firstGroup;
    this.#uniforms[this.#words + ticketWord] = slice.ticket;
    this.#words += roomFor(slice);
    this.#work += (dispatch.work * slice.groups) / dispatch.groups;
    this.slices.push(slice);
  }

  clear(): void {
    this.slices = [];
    this.#words = this.#work = 0;
  }

  /** `finish` may encode more at the end. */
  submit(timer: Timer | undefined, finish?: (encoder: GPUCommandEncoder) => void): void {
    const memory = this.#memory;
    const { device } = memory.gpu;
    const encoder = device.createCommandEncoder();
    let pass: GPUComputePassEncoder | undefined;
    let offset = 0;
    for (const [index, slice] of this.slices.entries()) {
      const { program, groupKey, access, pages } = slice.bound;
      if (timer) pass?.end();
      if (timer || !pass) pass = encoder.beginComputePass(timer?.describePass(index));
      pass.setPipeline(program.pipeline as GPUComputePipeline);
      pass.setBindGroup(0, memory.bindGroup(groupKey, access, pages), [offset]);
      pass.dispatchWorkgroups(slice.groups);
      offset += 4 * roomFor(slice);
    }
    pass?.end();
    if (pass) timer?.endSubmission(encoder, this.slices.length);
    finish?.(encoder);
    if (pass) device.queue.writeBuffer(memory.uniforms.pages[0] as GPUBuffer, 0, this.#uniforms.buffer, 0, offset);
    device.queue.submit([encoder.finish()]);
  }
}

const roomFor = ({ bound }: Slice) => Math.ceil(bound.uniforms.length / offsetAlignment) * offsetAlignment;
