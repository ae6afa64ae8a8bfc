import type { Uniform, Uniforms } from './dispatch.js';

const isList = (value: Uniform): value is readonly number[] => Array.isArray(value);

/** In vectors. All lists of a usual length take the same room, and so the same shader. */
const roomFor = (list: readonly number[]) => Math.max(Math.ceil(list.length / 4), 2);

/** The queue fills in the first two words, for each time that it dispatches. */
export const [firstGroupWord, ticketWord] = [0, 1];

const words = new Int32Array(256);
const floats = new Float32Array(words.buffer);

/** Gives the WGSL that declares the uniforms as `p`, and their values by WGSL's rules of layout. */
export function layOutUniforms(uniforms: Uniforms): { declaration: string; values: Int32Array } {
  let [fields, functions, length] = ['first_group: i32, ticket: i32', '', 2];
  const startVector = () => (length + 3) & ~3;
  for (const name in uniforms) {
    const value = uniforms[name] as Uniform;
    if (typeof value === 'number') {
      fields += `, ${name}: i32`;
      words[length++] = value;
    } else if (isList(value)) {
      fields += `, ${name}_length: i32, ${name}: array<vec4i, ${roomFor(value)}>`;
      functions += `fn ${name}(index: i32) -> i32 { return p.${name}[index >> 2u][index & 3]; }\n`;
      words[length++] = value.length;
      words.set(value, startVector());
      length = startVector() + 4 * roomFor(value);
    } else if ('f32' in value) {
      fields += `, ${name}: f32`;
      floats[length++] = value.f32;
    } else {
      fields += `, ${name}: vec3i`;
      words.set(value.vec3i, startVector());
      length = startVector() + 3;
    }
  }
  const declaration = `struct Uniforms { ${fields} }\n@group(0) @binding(0) var<uniform> p: Uniforms;\n${functions}`;
  return { declaration, values: words.slice(0, length) };
}
