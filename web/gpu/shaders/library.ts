// The WGSL functions that any shader may call. It gets only those that it does, so that it compiles sooner.
import { floatFunctions } from './float-functions.js';
import { integerFunctions } from './integer-functions.js';
import { specialValues } from './special-values.js';

const plumbing = /* wgsl */ `
// Takes the innermost coordinate off an index.
fn take(rest: ptr<function, i32>, size: i32) -> i32 {
  if size == 1 { return 0; }
  let whole = *rest;
  *rest = i32(u32(whole) / u32(size));
  return whole - *rest * size;
}
fn take_position(rest: ptr<function, i32>, sizes: vec3i) -> vec3i {
  let x = take(rest, sizes.z);
  let y = take(rest, sizes.y);
  return vec3i(take(rest, sizes.x), y, x);
}
fn is_inside(position: vec3i, sizes: vec3i) -> bool { return all(vec3u(position) < vec3u(sizes)); }
// A shader can't throw. The first to report a fault leaves what the error will say.
fn report(value: vec2u, limit: i32) {
  if status_max(0, 1, 1u) != 0u { return; }
  status_max(0, 2, u32(p.ticket));
  status_max(0, 3, u32(limit));
  status_max(0, 4, value.x);
  status_max(0, 5, value.y);
}
`;

const namesIn = (source: string, pattern: RegExp) =>
  Array.from(source.matchAll(pattern), (match) => match[1] as string);

let functions: Map<string, string> | undefined;

function listFunctions(): Map<string, string> {
  const text = (specialValues + floatFunctions + integerFunctions + plumbing).replace(/^ *\/\/.*\n/gm, '');
  return new Map(text.split(/^(?=fn )/m).map((source) => [namesIn(source, /^fn (\w+)/g)[0] ?? '', source]));
}

/** The source, and after it the functions that it needs and doesn't define. */
export function withLibrary(source: string): string {
  functions ??= listFunctions();
  const known = new Set(namesIn(source, /fn (\w+)/g));
  const parts = [source];
  for (const part of parts) {
    for (const name of namesIn(part, /(\w+)\(/g)) {
      const called = functions.get(name);
      if (called && !known.has(name)) parts.push(called);
      known.add(name);
    }
  }
  return parts.join('\n');
}
