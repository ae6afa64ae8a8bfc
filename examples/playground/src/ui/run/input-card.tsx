import { useEffect, useMemo } from 'preact/hooks';
import type { ValueInfo } from 'tenrec';
import { elementCount, formatElements } from '../../format.js';
import { type InputSettings, isGrey, layoutsOf, scalings, sourcesOf } from '../../run/input-settings.js';
import type { Runs } from '../../state/runs.js';
import { Segments, Select, Signature, TextField } from '../controls.js';
import { FileButton } from '../file-button.js';
import { Icon } from '../icon.js';
import { DigitPad } from './digit-pad.js';

const fewElements = 8;

interface Props {
  input: ValueInfo;
  runs: Runs;
}

function Thumbnail({ file }: { file: File }) {
  const url = useMemo(() => URL.createObjectURL(file), [file]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return <img src={url} alt={file.name} />;
}

function PictureChoice({ input, runs }: Props) {
  const { picture, layout, colours, scaling, fit } = runs.settingsOf(input);
  const change = (changes: Partial<InputSettings>) => runs.change(input, changes);
  const hasColour = !isGrey(input, layout);
  const scalingNames = (Object.keys(scalings) as (typeof scaling)[]).filter((name) => hasColour || name !== 'ImageNet');
  return (
    <>
      <FileButton class="picture-well" accept="image/*" onFiles={([file]) => runs.setPicture(input, file)}>
        {picture ? <Thumbnail file={picture} /> : <Icon name="open" />}
        <span>
          <b>{picture ? 'Choose another picture' : 'Choose a picture'}</b>
          {picture?.name ?? 'or drop one. Until then the input is random.'}
        </span>
      </FileButton>
      <div class="fields">
        <Select
          label="Normalisation"
          options={scalingNames}
          value={scaling}
          onChange={(scaling) => change({ scaling })}
        />
        <Select
          label="Fit"
          options={['stretch', 'crop', 'letterbox']}
          value={fit}
          onChange={(fit) => change({ fit })}
        />
        <Select label="Layout" options={layoutsOf(input)} value={layout} onChange={(layout) => change({ layout })} />
        {hasColour && (
          <Select
            label="Channels"
            options={['RGB', 'BGR']}
            value={colours}
            onChange={(colours) => change({ colours })}
          />
        )}
      </div>
    </>
  );
}

export function InputCard({ input, runs }: Props) {
  const { source, strokes, values, shape } = runs.settingsOf(input);
  const change = (changes: Partial<InputSettings>) => runs.change(input, changes);
  const sources = sourcesOf(input);
  const feed = runs.outcome.value?.feeds[input.name];
  const isFew = feed && 'dims' in feed && elementCount(feed.dims) > 0 && elementCount(feed.dims) <= fewElements;
  return (
    <article class="card" aria-label={`Input ${input.name}`}>
      <Signature {...input} />
      {sources.length > 1 && (
        <Segments
          label={`Source of ${input.name}`}
          options={sources}
          value={source}
          onChange={(source) => change({ source })}
        />
      )}
      {source === 'Random' && isFew && <p class="elements">{formatElements(feed, fewElements)}</p>}
      {source === 'Drawing' && <DigitPad strokes={strokes} onChange={(strokes) => change({ strokes })} />}
      {source === 'Picture' && <PictureChoice input={input} runs={runs} />}
      {source === 'Values' && (
        <TextField
          label="Values, with commas. They repeat to fill the shape"
          value={values}
          onCommit={(values) => change({ values })}
        />
      )}
      {!input.dims && sources.length > 1 && (
        <TextField
          label="Shape, with commas"
          pattern="\d+( *, *\d+)*"
          placeholder="auto"
          value={shape?.join(', ') ?? ''}
          onCommit={(text) => change({ shape: text ? text.split(',').map(Number) : undefined })}
        />
      )}
    </article>
  );
}
