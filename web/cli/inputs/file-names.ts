// Tells which input a file is named after.
import { basename, extname } from 'node:path';

/** `attentionMask`, `attention-mask` and `Attention mask` are the same words, and `input:0` is `input_0`. */
export const wordsOf = (name: string): string[] =>
  name
    .normalize()
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+|\p{N}+/gu) ?? [];

/** They turn up in the names of files for any input. */
const isVague = (word: string) => /^(in|inputs?|data|tensors?|values?|samples?|test|arr|\d+)$/.test(word);

function placeOf(part: readonly string[], whole: readonly string[]): number {
  return part.length === 0 ? -1 : whole.findIndex((_, at) => part.every((word, next) => whole[at + next] === word));
}

export const stemOf = (path: string) => basename(path, extname(path));

export interface Claim {
  name: string;
  /** The stem is the name, if perhaps spelt in another way. */
  isWhole: boolean;
  /** What else the stem says. The files of one sample share it. */
  rest: string;
}

const only = <Item>(items: readonly Item[]) => (items.length === 1 ? items[0] : undefined);

/** The one name that the stem is, that it has in it (`input_ids_3`), or that it is a telling part of (`mask`). */
export function claimOf(stem: string, names: readonly string[]): Claim | undefined {
  const words = wordsOf(stem);
  const all = names.map((name) => ({ name, words: wordsOf(name) }));
  const spelling = words.join('');
  const same = names.includes(stem) ? stem : only(all.filter((one) => one.words.join('') === spelling))?.name;
  if (same !== undefined) return { name: same, isWhole: true, rest: '' };

  const contained = all.flatMap((one) => {
    const at = placeOf(one.words, words);
    const rest = words.toSpliced(at, one.words.length);
    // `input_mask` is not named after "input".
    return at < 0 || (one.words.every(isVague) && !rest.every(isVague)) ? [] : { ...one, rest: rest.join(' ') };
  });
  const longest = only(
    contained.filter((one) => !contained.some((other) => other !== one && placeOf(one.words, other.words) >= 0)),
  );
  if (contained.length > 0) return longest && { name: longest.name, isWhole: false, rest: longest.rest };

  const telling = words.filter((word) => !isVague(word));
  const containing = only(all.filter((one) => placeOf(telling, one.words) >= 0));
  // `past_0` is not named after "past_1".
  const numbers = words.filter((word) => /^\d/.test(word));
  if (!containing || containing.words.some((word) => /^[1-9]/.test(word) && !numbers.includes(word))) return undefined;
  return { name: containing.name, isWhole: false, rest: numbers.join(' ') };
}

/** In ONNX's test layout, `input_2.pb` is the third input, whatever the inputs are called. */
export function placeInTestLayout(path: string): number | undefined {
  const [, place] = /^input_(\d+)\.pb$/i.exec(basename(path)) ?? [];
  return place === undefined ? undefined : Number(place);
}
