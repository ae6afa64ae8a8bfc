// Works out what a decoder's inputs and outputs are for, from their names.
import { TenrecError } from '../base/error.js';
import { formatNames } from '../base/wording.js';
import type { NativeValueInfo } from '../engine/bindings.js';
import { outputFeeding } from '../running/cache-names.js';
import type { Declared } from '../running/compiler.js';
import type { NumericType } from '../tensors/element-types.js';
import { tensor } from '../tensors/make-tensor.js';
import type { Tensor } from '../tensors/tensor.js';

/** What an input takes on each run: the new tokens' ids, their positions, a 0 for each, or a 1 for every token so far. */
export const inputRoles = ['tokens', 'positions', 'zeros', 'mask'] as const;
export type InputRole = (typeof inputRoles)[number];
type Role = InputRole | 'hasPast' | 'one';

/** What the caller says of inputs, by name. */
export type InputHints = Readonly<Record<string, InputRole | Tensor>>;

const usualRoles = new Map<string, Role>([
  ['input_ids', 'tokens'],
  ['decoder_input_ids', 'tokens'],
  ['attention_mask', 'mask'],
  ['decoder_attention_mask', 'mask'],
  ['position_ids', 'positions'],
  ['cache_position', 'positions'],
  ['use_cache_branch', 'hasPast'],
  ['num_logits_to_keep', 'one'],
  ['logits_to_keep', 'one'],
]);

const isCrossAttention = (name: string) => /encoder|cross/.test(name);

/** An open dimension before the last is the batch. A fixed one has a row for each part of a multimodal position. */
function rows({ type, dims }: NativeValueInfo, values: number[]): Tensor {
  if (dims?.length === 0) return tensor(values, [], type as NumericType);
  const leading = (dims ?? [1, 1]).slice(0, -1).map((dim) => (typeof dim === 'number' ? dim : 1));
  const copies = leading.reduce((count, size) => count * size, 1);
  return tensor(
    copies === 1 ? values : Array(copies).fill(values).flat(),
    [...leading, values.length],
    type as NumericType,
  );
}

export class Wiring {
  readonly logits: string;
  /** The inputs that outputs feed, by the names of those. */
  readonly state: Record<string, string> = {};
  /** How many of those change with each token. The others are an encoder's keys and values. */
  readonly changingCount: number;
  /** Inputs that keep one value for a whole sequence, by name, with the name of the earlier result that it is. */
  readonly held = new Map<string, string>();
  readonly tokenInput: NativeValueInfo;
  readonly #roles = new Map<NativeValueInfo, Role>();
  readonly #constants: Record<string, Tensor> = {};

  /** `earlier` names what the models before this one give: an encoder, or the decoder that has no cache. */
  constructor(
    { inputs, outputs }: Declared,
    given: { hints: InputHints; state: Iterable<[string, string]>; logits: string | undefined },
    earlier: (input: string) => string | undefined,
  ) {
    const outputNames = new Set(outputs.map(({ name }) => name));
    const named = new Map(Array.from(given.state, ([output, input]) => [input, output]));
    for (const input of inputs) {
      const { name } = input;
      const hint = Object.hasOwn(given.hints, name) ? given.hints[name] : undefined;
      const role = hint ?? usualRoles.get(name);
      const output = named.get(name) ?? outputFeeding(name, outputNames);
      const source = earlier(name);
      if (typeof hint === 'object') this.#constants[name] = hint;
      else if (role && !named.has(name)) this.#roles.set(input, role as Role);
      else if (output) this.state[output] = name;
      else if (source) this.held.set(name, source);
      else if (!input.optional) refuseUnknown(name);
    }
    const tokenInput = [...this.#roles].find(([, role]) => role === 'tokens')?.[0];
    if (!tokenInput) {
      const message = `none of the model's inputs (${formatNames(inputs)}) takes token ids. Name one as 'tokens' in the option "inputs".`;
      throw new TenrecError('invalid-input', message);
    }
    this.tokenInput = tokenInput;
    this.changingCount = Object.values(this.state).filter((name) => !isCrossAttention(name)).length;
    this.logits = given.logits ?? findLogits(outputs.filter(({ name }) => !Object.hasOwn(this.state, name)));
  }

  /** Whether the file has a second decoder, for when there is a cache. */
  get isMerged(): boolean {
    return [...this.#roles.values()].includes('hasPast');
  }

  /** For reading `ids` after `past` other tokens. */
  feeds(ids: number[], past: number): Record<string, Tensor> {
    const values: Record<Role, () => number[]> = {
      tokens: () => ids,
      positions: () => ids.map((_, index) => past + index),
      zeros: () => ids.map(() => 0),
      mask: () => Array(past + ids.length).fill(1),
      hasPast: () => [Number(past > 0)],
      one: () => [1],
    };
    const feeds = { ...this.#constants };
    for (const [input, role] of this.#roles) feeds[input.name] = rows(input, values[role]());
    return feeds;
  }
}

function findLogits(outputs: readonly NativeValueInfo[]): string {
  const found = outputs.length === 1 ? outputs[0] : outputs.find(({ name }) => name === 'logits');
  if (found) return found.name;
  const message = `the model has no output "logits". Name one of ${formatNames(outputs)} in the option "outputs".`;
  throw new TenrecError('invalid-input', message);
}

function refuseUnknown(input: string): never {
  const advice = isCrossAttention(input)
    ? 'If it comes from an encoder, load { encoder, decoder }, and with a decoder that only continues, { encoder, decoder, decoderWithPast }.'
    : `Give it a tensor or one of ${inputRoles.join(', ')} in the option "inputs", or the output that feeds it in "state".`;
  throw new TenrecError('invalid-input', `the generator doesn't know what to feed input "${input}". ${advice}`, {
    input,
  });
}
