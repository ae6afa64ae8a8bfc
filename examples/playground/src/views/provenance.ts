// Says which inputs a result is for, and how far they can be trusted.
import type { Feeds } from 'tenrec';
import { elementCount, formatDims, shorten } from '../format.js';
import { formatOf, holdsPicture, type InputSettings, sourceInUse } from '../run/input-settings.js';
import { aspectNames, isGrey } from '../run/picture-format.js';
import type { Setup } from '../run/protocol.js';
import { parseValues } from '../run/typed-values.js';

function originOf(settings: InputSettings, dims: readonly number[]): string {
  const { input, values, picture } = settings;
  const source = sourceInUse(settings);
  if (source === 'Random') return 'made up';
  if (source === 'Drawing') return 'the drawing';
  if (source === 'Values') {
    const isRepeated = parseValues(values, input.type).items.length < elementCount(dims);
    return shorten(values.trim(), 24) + (isRepeated ? ', repeated' : '');
  }
  const { scaling, colours, layout } = formatOf(settings);
  return `${picture?.name}, ${scaling}${isGrey(input, layout) ? '' : `, ${colours}`}`;
}

/** A phrase for each input. Those that the user gave come first. */
export function describeInputs({ inputs }: Setup, feeds: Feeds): string[] {
  const isMadeUp = (settings: InputSettings) => Number(sourceInUse(settings) === 'Random');
  return inputs
    .toSorted((a, b) => isMadeUp(a) - isMadeUp(b))
    .map((settings) => {
      const { name } = settings.input;
      const dims: number[] = Object(feeds[name]).dims ?? [];
      return `${shorten(name, 40)}${dims.length > 0 ? ` ${formatDims(dims)}` : ''}: ${originOf(settings, dims)}`;
    });
}

export const areAllMadeUp = ({ inputs }: Setup) =>
  inputs.length > 0 && inputs.every((settings) => sourceInUse(settings) === 'Random');

/** What was guessed of how the model wants its pictures, such as "normalisation". */
export function guessesIn({ inputs }: Setup): string[] {
  const aspects = inputs.filter(holdsPicture).flatMap((settings) => formatOf(settings).guessed);
  return Array.from(new Set(aspects), (aspect) => aspectNames[aspect].toLowerCase());
}
