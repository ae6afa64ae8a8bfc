// Where an input's values come from.
import type { ValueInfo } from 'tenrec';
import { type Stroke, sampleDigits } from './drawing.js';
import { completeFormat, isGrey, layoutsOf, type PictureFormat, pictureAxes } from './picture-format.js';

export type InputSource = 'Random' | 'Values' | 'Picture' | 'Drawing';

export interface InputSettings {
  input: ValueInfo;
  source: InputSource;
  /** As typed. */
  values: string;
  /** As typed, for an input of unknown rank. */
  shape: string;
  picture?: File;
  strokes: readonly Stroke[];
  declared: Partial<PictureFormat>;
  /** What is chosen under one source holds only there. */
  chosen: Partial<Record<InputSource, Partial<PictureFormat>>>;
}

export function sourcesOf(input: ValueInfo): InputSource[] {
  if (/^(sequence|map|optional)$/.test(input.type)) return ['Random'];
  const [layout] = layoutsOf(input);
  if (!layout) return ['Random', 'Values'];
  return [...(isGrey(input, layout) ? ['Drawing' as const] : []), 'Picture', 'Random', 'Values'];
}

export function firstSettings(input: ValueInfo, declared: Partial<PictureFormat>): InputSettings {
  const [layout] = layoutsOf(input);
  const source = layout && pictureAxes(input.dims ?? [], layout).join() === '1,28,28' ? 'Drawing' : 'Random';
  return { input, source, values: '', shape: '', strokes: sampleDigits[3] ?? [], declared, chosen: {} };
}

/** Until values are typed or a picture is chosen, the input stays made up. */
export function sourceInUse({ source, values, picture }: InputSettings): InputSource {
  return (source === 'Values' && !values.trim()) || (source === 'Picture' && !picture) ? 'Random' : source;
}

export const holdsPicture = (settings: InputSettings) => ['Picture', 'Drawing'].includes(sourceInUse(settings));

export const isBlank = ({ source, strokes }: InputSettings) => source === 'Drawing' && strokes.length === 0;

export const formatOf = ({ input, source, declared, chosen }: InputSettings) =>
  completeFormat(input, { ...declared, ...chosen[source] });
