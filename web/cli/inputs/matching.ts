// Finds the model's input for each value that the command line gives.
import type { ValueInfo } from 'tenrec';
import { fail, listNames } from '../failure.js';
import type { Part } from './contents.js';
import { claimOf, placeInTestLayout, stemOf } from './file-names.js';

export interface Offer {
  /** As in `NAME=FILE`. */
  name: string | undefined;
  /** null for a value on the command line. */
  path: string | null;
  /** The file holds nothing else, so its name may be this value's. */
  isAlone: boolean;
  part: Part;
}

export const namesOf = (inputs: readonly ValueInfo[]) => inputs.map(({ name }) => name);

export function findInput(inputs: readonly ValueInfo[], name: string): ValueInfo {
  return (
    inputs.find((input) => input.name === name) ??
    fail('invalid-input', `the model has no input "${name}". It has: ${listNames(namesOf(inputs))}.`)
  );
}

const stemOfOffer = ({ path, isAlone }: Offer) => (path !== null && isAlone ? stemOf(path) : undefined);

function statedName(offer: Offer, names: readonly string[]): string | undefined {
  const spelt = (text: string | undefined) => {
    const claim = text === undefined ? undefined : claimOf(text, names);
    return claim?.isWhole ? claim.name : undefined;
  };
  const { key, label } = offer.part;
  const placed = names[placeInTestLayout(offer.path ?? '') ?? -1];
  return offer.name ?? spelt(key) ?? key ?? spelt(label) ?? placed ?? spelt(stemOfOffer(offer));
}

/** Pictures and sounds are named for what is in them, as `state-fair.wav` is. */
function hintedName(offer: Offer, inputs: readonly ValueInfo[]): string | undefined {
  const [claim] = [offer.part.label, stemOfOffer(offer)].flatMap(
    (text) => (text && claimOf(text, namesOf(inputs))) || [],
  );
  return claim && (!offer.part.medium || offer.part.suits(findInput(inputs, claim.name))) ? claim.name : undefined;
}

/** `input_0.npy input_1.npy` may count from zero, where the model's "input_1" is its first. */
function refuseMixedCounting(offers: readonly Offer[], names: readonly (string | undefined)[]): void {
  const stems = offers.map(stemOfOffer);
  for (const [index, stem] of stems.entries()) {
    const second = names[index] === undefined ? stem?.replace(/(?<=\D)0$/, '1') : undefined;
    const other = offers.find(({ name }, at) => !name && second && stems[at] === second && names[at] === second);
    if (other)
      fail(
        'usage',
        `${other.path} is named after an input but ${offers[index]?.path} is not, so their numbers may mean something else. Give each as NAME=FILE.`,
      );
  }
}

/**
 * A name that is only hinted at counts if nothing else lays claim to it. What has no name goes, in its order, to the
 * first input left that it suits. Files that `haveNoOrder` must leave no choice.
 */
export function matchInputs(
  offers: readonly Offer[],
  inputs: readonly ValueInfo[],
  taken: readonly string[],
  haveNoOrder: boolean,
): ValueInfo[] {
  const stated = offers.map((offer) => statedName(offer, namesOf(inputs)));
  const hinted = offers.map((offer, index) => (stated[index] === undefined ? hintedName(offer, inputs) : undefined));
  const claims = [...taken, ...stated, ...hinted];
  const names = hinted.map(
    (hint, index) => stated[index] ?? (claims.indexOf(hint) === claims.lastIndexOf(hint) ? hint : undefined),
  );
  refuseMixedCounting(offers, names);

  const left = new Set(inputs.filter(({ name }) => !taken.includes(name) && !names.includes(name)));
  return offers.map(({ path, part, isAlone }, index) => {
    const name = names[index];
    if (name !== undefined) {
      if (taken.includes(name) || names.indexOf(name) < index) fail('usage', `input "${name}" is given twice.`);
      return findInput(inputs, name);
    }
    const suited = [...left].filter((input) => part.suits(input));
    if (haveNoOrder && isAlone && !part.medium && suited.length > 1)
      fail('invalid-input', `${path} could be for any of ${listNames(namesOf(suited))}. Name it after its input.`);
    const [input] = [...suited, ...left];
    if (!input)
      fail('usage', `no input is left for ${path ?? 'the last value'}. The model has: ${listNames(namesOf(inputs))}.`);
    left.delete(input);
    return input;
  });
}
