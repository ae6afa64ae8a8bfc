import { refuseOption, TenrecError } from '../base/error.js';
import { loadOptionNames } from '../base/load-option-names.js';
import { checkOptionNames } from '../base/option-names.js';
import { classOf } from '../base/wording.js';
import type { LoadProgress } from '../files/progress.js';
import { kindOf, type Source } from '../files/sources.js';
import type { AnyLoadOptions } from '../graph/load-options.js';
import { needsLowering } from '../loading/load.js';
import { copyFeeds } from '../running/values.js';
import type { Tensor } from '../tensors/tensor.js';
import { checkTensor } from '../tensors/tensor-check.js';
import { inWorker, onThisThread } from './backing.js';
import { TokenGenerator } from './generator.js';
import { type Part, parts } from './pipeline.js';
import { type InputHints, type InputRole, inputRoles } from './wiring.js';

/** The files of a model that comes in several. */
export interface GeneratorSources {
  encoder?: Source;
  decoder: Source;
  /** Where the decoder isn't merged: the one that goes on from the first one's cache. */
  decoderWithPast?: Source;
}

export interface GeneratorOptions extends Omit<AnyLoadOptions, 'outputs'> {
  /** For inputs with unusual names: what each is for, or a tensor that it always takes. */
  inputs?: Readonly<Record<string, InputRole | Tensor>>;
  /** The one output that has the logits, if it isn't named "logits". */
  outputs?: readonly [logits: string];
}

function sourcesOf(given: Source | GeneratorSources): [Part, Source][] {
  if (kindOf(given as Source) !== 'Object' || Symbol.asyncIterator in Object(given))
    return [['decoder', given as Source]];
  const sources = given as GeneratorSources;
  const stray = Object.keys(sources).find((name) => !parts.includes(name as Part));
  if (stray !== undefined || sources.decoder === undefined) {
    const fault = stray === undefined ? 'no decoder' : `"${stray}"`;
    throw new TenrecError(
      'invalid-input',
      `the sources have ${fault}. They are { encoder, decoder, decoderWithPast }, of which only decoder is needed.`,
    );
  }
  return parts.flatMap((part) => (sources[part] === undefined ? [] : [[part, sources[part]] as [Part, Source]]));
}

function checkedHints(hints: InputHints): InputHints {
  const expected = `an object that gives a tensor or one of ${inputRoles.join(', ')} for each name`;
  if (classOf(hints) !== 'Object') refuseOption('inputs', expected);
  for (const [name, hint] of Object.entries(hints)) {
    if (typeof hint === 'object') checkTensor(hint, `input "${name}"`, name);
    else if (!inputRoles.includes(hint)) refuseOption('inputs', expected);
  }
  return copyFeeds(hints);
}

/** Loads a language model, or an encoder and a decoder. It works out their caches from their inputs and outputs. */
export async function loadGenerator(
  source: Source | GeneratorSources,
  options?: GeneratorOptions,
): Promise<TokenGenerator> {
  checkOptionNames(options, { ...loadOptionNames, inputs: true });
  const { inputs = {}, onProgress, ...loadOptions } = options ?? {};
  needsLowering(loadOptions);
  if ((loadOptions.outputs?.length ?? 1) !== 1) refuseOption('outputs', 'an array of one name, that of the logits');
  const sources = sourcesOf(source);
  const lastPart = sources.at(-1)?.[0] as Part;
  const backing = (loadOptions.worker ? inWorker : onThisThread)(checkedHints(inputs), lastPart);
  try {
    let before = 0;
    for (const [part, file] of sources) {
      const start = before;
      // The files come one after the other, so the total is known only with the last.
      const report = ({ loaded, total }: LoadProgress) => {
        before = start + loaded;
        onProgress?.({ loaded: before, total: part === lastPart && total !== undefined ? start + total : undefined });
      };
      await backing.load(part, file, {
        ...loadOptions,
        onProgress: typeof onProgress === 'function' ? report : onProgress,
      });
    }
    return new TokenGenerator(backing, {
      vocabularySize: await backing.vocabularySize(),
      hasEncoder: sources[0]?.[0] === 'encoder',
    });
  } catch (error) {
    backing.close();
    throw error;
  }
}
