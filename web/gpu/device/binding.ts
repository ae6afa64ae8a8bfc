// Fits a dispatch to the places of its operands: their pages, their alignment, and the buffers that they share.
import { withLibrary } from '../shaders/library.js';
import { type Access, declareBinding, type Unit, writeAccessors } from './accessors.js';
import { bytesOfElement, type Dispatch, type Operand, type Uniforms } from './dispatch.js';
import { Failure } from './failure.js';
import type { Program } from './gpu.js';
import type { Memory, Page, Place } from './memory.js';
import { layOutUniforms } from './uniforms.js';

export interface Bound {
  dispatch: Dispatch;
  program: Program;
  uniforms: Int32Array;
  /** These three are for `Memory.bindGroup`. */
  groupKey: string;
  access: string;
  pages: Page[];
}

/** Rows of `width` elements may have `gap` more between them. */
export type Located = Place & { width?: number; gap?: number };

/** Needed where operands are a step's. */
type Locate = (slot: number) => Located;

interface Use extends Required<Located> {
  name: string;
  operand: Operand;
  isWritten: boolean;
  firstPage: number;
  pageCount: number;
}

function listUses(memory: Memory, dispatch: Dispatch, locate: Locate | undefined): Use[] {
  const status: Operand = { place: memory.status, count: 8, type: 'i32', isAtomic: true };
  const useOf = (name: string, operand: Operand, isWritten: boolean): Use => {
    const { place, count } = operand;
    const isBlank = place === undefined || count === 0;
    const own = isBlank ? memory.blanks[isWritten ? 'written' : 'read'] : place;
    const located: Located = typeof own === 'number' ? (locate as Locate)(own) : { allocation: own, offset: 0 };
    const { allocation, offset: base, width = 1, gap = 0 } = located;
    const offset = isBlank ? 0 : base + (operand.offset ?? 0);
    const last = isBlank ? 0 : offset + bytesOfElement(operand) * (count + (count / width - 1) * gap) - 1;
    const firstPage = Math.floor(offset / memory.pageBytes);
    const pageCount = Math.floor(last / memory.pageBytes) - firstPage + 1;
    return { name, operand, isWritten, allocation, offset, width, gap, firstPage, pageCount };
  };
  return [
    ...Object.entries(dispatch.reads).map(([name, operand]) => useOf(name, operand, false)),
    ...Object.entries(dispatch.writes).map(([name, operand]) => useOf(name, operand, true)),
    ...(dispatch.fault ? [useOf('status', status, true)] : []),
  ];
}

function unitOf(use: Use, sharers: readonly Use[]): Unit {
  if (sharers.some(({ operand }) => operand.isAtomic)) return 'atomic<u32>';
  const isAligned = use.offset % 16 === 0 && (use.gap === 0 || (use.width | use.gap) % 4 === 0);
  return use.operand.lanes === 4 && !use.operand.encoding && isAligned && sharers.length < 2 ? 'vec4u' : 'u32';
}

/**
 * Gives nothing if there are too few bindings. `isThrifty` lets operands that are only read share one, at the price of a shader of
 * its own. With `partial`, only that operand's first page is bound.
 */
function bindUses(
  memory: Memory,
  dispatch: Dispatch,
  uses: readonly Use[],
  isThrifty: boolean,
  partial?: Use,
): Bound | undefined {
  const pages: (Page & { unit: Unit; isWritten: boolean })[] = [];
  const uniforms: Uniforms = { ...dispatch.uniforms };
  const accesses = uses.map((use): Access => {
    const { name, allocation, operand, isWritten } = use;
    // WebGPU lets a dispatch bind a buffer that it writes only once.
    const inSameBuffer = uses.filter((other) => other.allocation === allocation);
    const sharers = inSameBuffer.some((other) => other.isWritten) ? inSameBuffer : [];
    const unit = isThrifty && allocation === memory.blanks.read ? 'u32' : unitOf(use, sharers);
    const bindings: number[] = [];
    for (let index = use.firstPage; bindings.length < (use === partial ? 1 : use.pageCount); index++) {
      const known = pages.findIndex(
        (page) =>
          (page.isWritten || isThrifty) && page.allocation === allocation && page.index === index && page.unit === unit,
      );
      bindings.push(known >= 0 ? known : pages.push({ allocation, index, unit, isWritten: sharers.length > 0 }) - 1);
    }
    uniforms[`${name}_start`] = (use.offset - use.firstPage * memory.pageBytes) / 4;
    if (isWritten) [uniforms[`${name}_width`], uniforms[`${name}_gap`]] = [use.width, use.gap];
    return {
      name,
      type: operand.type,
      lanes: operand.lanes ?? 1,
      encoding: operand.encoding,
      unit,
      isWritten,
      bindings,
      isPartial: use === partial,
    };
  });
  if (pages.length > memory.gpu.mostBindings) return undefined;

  const { declaration, values } = layOutUniforms(uniforms);
  const access = pages.map(({ isWritten }) => (isWritten ? 'w' : 'r')).join('');
  const { source, threads } = dispatch;
  const key = [memory.pageBytes, threads, access, ...accesses.map(Object.values), declaration, source].join();
  const write = () =>
    withLibrary(/* wgsl */ `${declaration}
${pages.map(({ unit, isWritten }, index) => declareBinding(index, unit, isWritten)).join('\n')}
${accesses.map((operand) => writeAccessors(operand, memory.pageBytes / 4)).join('')}
${source}
@compute @workgroup_size(${threads})
fn entry(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  main(p.first_group + i32(group.x), i32(thread));
}`);
  const groupKey = access + pages.map(({ allocation, index }) => `${allocation.id}.${index}`).join();
  return { dispatch, program: memory.gpu.program(key, access, write), uniforms: values, groupKey, access, pages };
}

/** Where the pages are too many to bind together, the dispatch is repeated for each page of its output. */
export function bind(memory: Memory, dispatch: Dispatch, locate?: Locate): Bound[] {
  const uses = listUses(memory, dispatch, locate);
  const whole = bindUses(memory, dispatch, uses, false) ?? bindUses(memory, dispatch, uses, true);
  if (whole) return [whole];

  const [output, ...others] = uses.filter(({ name }) => name in dispatch.writes) as [Use, ...Use[]];
  const standsAlone =
    others.length === 0 && uses.every((use) => use === output || use.allocation !== output.allocation);
  return Array.from({ length: output.pageCount }, (_, page) => {
    const partial = { ...output, firstPage: output.firstPage + page };
    const moved = uses.map((use) => (use === output ? partial : use));
    const bound = standsAlone && !output.operand.isAtomic && bindUses(memory, dispatch, moved, true, partial);
    if (bound) return bound;
    const limit = `${memory.gpu.mostBindings} buffers of ${memory.pageBytes / 2 ** 20} MiB`;
    throw new Failure('limit', `its operands take more than the ${limit} that this GPU lets one shader bind`);
  });
}
