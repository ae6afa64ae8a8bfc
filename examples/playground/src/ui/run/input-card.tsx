import { useEffect, useMemo } from 'preact/hooks';
import { isTensor } from '../../../../../web/cli/elements.js';
import { elementCount, formatElements } from '../../format.js';
import { type InputSettings, type InputSource, sourcesOf } from '../../run/input-settings.js';
import { valuesText } from '../../run/typed-values.js';
import type { Runs } from '../../state/runs.js';
import { Segments, Signature, TextField } from '../controls.js';
import { FileButton } from '../file-button.js';
import { Icon } from '../icon.js';
import { DigitPad } from './digit-pad.js';
import { FormatChoice } from './format-choice.js';

const fewElements = 8;

interface Props {
  settings: InputSettings;
  runs: Runs;
}

function Thumbnail({ file }: { file: File }) {
  const url = useMemo(() => URL.createObjectURL(file), [file]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return <img src={url} alt={file.name} />;
}

function PictureChoice({ settings, runs }: Props) {
  const { picture } = settings;
  return (
    <>
      <FileButton
        class="picture-well"
        accept="image/*"
        onFiles={([picture]) => runs.changeInput(settings, { picture })}
      >
        {picture ? <Thumbnail file={picture} /> : <Icon name="open" />}
        <span>
          <b>{picture ? 'Choose another picture' : 'Choose a picture'}</b>
          {picture?.name ?? 'or drop one. Until then the input is made up.'}
        </span>
      </FileButton>
      <FormatChoice settings={settings} aspects={['scaling', 'colours', 'layout', 'fit']} runs={runs} />
    </>
  );
}

function DrawingChoice({ settings, runs }: Props) {
  return (
    <>
      <DigitPad strokes={settings.strokes} onChange={(strokes) => runs.changeInput(settings, { strokes })} />
      <FormatChoice
        settings={settings}
        aspects={settings.declared.scaling ? ['layout'] : ['scaling', 'layout']}
        runs={runs}
      />
    </>
  );
}

export function InputCard({ settings, runs }: Props) {
  const { input, source, values, shape } = settings;
  const sources = sourcesOf(input);
  const outcome = runs.outcome.value;
  const last = outcome?.feeds[input.name];
  const feed = isTensor(last) ? last : undefined;
  const wasRandom = outcome?.setup.inputs.some((each) => each.input === input && each.source === 'Random');
  const isFew = feed && wasRandom && elementCount(feed.dims) > 0 && elementCount(feed.dims) <= fewElements;

  /** Values start as those that the input had. */
  function chooseSource(source: InputSource) {
    runs.changeInput(settings, { source, values: source === 'Values' && !values && feed ? valuesText(feed) : values });
  }

  const field = (key: 'values' | 'shape') => ({
    onInput: (text: string) => runs.editInput(settings, { [key]: text }),
    onCommit: () => runs.commit(),
  });

  return (
    <article class="card" aria-label={`Input ${input.name}`}>
      <Signature {...input} />
      {sources.length > 1 && (
        <Segments label={`Source of ${input.name}`} options={sources} value={source} onChange={chooseSource} />
      )}
      {source === 'Random' && isFew && <p class="elements">{formatElements(feed, fewElements)}</p>}
      {source === 'Drawing' && <DrawingChoice settings={settings} runs={runs} />}
      {source === 'Picture' && <PictureChoice settings={settings} runs={runs} />}
      {source === 'Values' && (
        <TextField
          label="Values. Too few are repeated to fill the shape"
          placeholder="Made up, until you type some"
          value={values}
          {...field('values')}
        />
      )}
      {!input.dims && sources.length > 1 && (
        <TextField label="Shape" placeholder="auto" value={shape} {...field('shape')} />
      )}
    </article>
  );
}
