import type { QuantizeMode } from 'tenrec/graph';
import { counted, formatBytes, formatCount, formatNumber, formatShare } from '../format.js';
import type { Setup } from '../run/protocol.js';
import type { Shrunk } from '../shrink/protocol.js';
import type { Session } from '../state/session.js';
import { areAllMadeUp } from '../views/provenance.js';
import { Facts, Failure, Name, Progress, Section, Segments } from './controls.js';
import { download } from './download.js';
import { Icon } from './icon.js';
import { InputsLine, Result } from './provenance.js';
import type { PanelProps } from './workspace.js';

const modes: Record<QuantizeMode, string> = {
  int8: "Weights of 8 bits: about a quarter of float32's size. It suits most models.",
  int4: "Weights of 4 bits, in blocks: about a sixth of float32's size. It is for language models.",
  float16: "Weights of 16 bits: half of float32's size, with hardly any error.",
  dynamic: 'Weights and activations of 8 bits, with ranges found in each run. It speeds transformers up.',
  static: 'Weights and activations of 8 bits, with ranges from the current inputs alone. Other inputs will fare worse.',
};

interface Props {
  session: Session;
  result: Shrunk & { setup: Setup };
}

function Size({ session, result: { file, layers } }: Props) {
  const mode = session.shrinker.mode.value;
  const name = `${session.name.replace(/\.\w+$/, '')}.${mode}.onnx`;
  const reasons = new Map<string, number>();
  for (const { precision, reason } of layers) {
    const text = `${precision === 'original' ? 'unchanged' : `in ${precision}`}: ${reason}`;
    if (reason) reasons.set(text, (reasons.get(text) ?? 0) + 1);
  }
  return (
    <Section title="Size">
      <Facts
        look="tiles"
        facts={[
          ['Before', formatBytes(session.bytes)],
          ['After', formatBytes(file.size)],
          ['Share', formatShare(file.size / session.bytes)],
        ]}
      />
      <p class="hint">
        {formatCount(layers.filter(({ precision }) => precision === mode).length)} of {counted(layers.length, 'layer')}{' '}
        in {mode}.{Array.from(reasons, ([text, count]) => ` ${formatCount(count)} ${text}.`)}
      </p>
      {file.size > 0.95 * session.bytes && (
        <p class="caution">This mode finds little or nothing to shrink in this model.</p>
      )}
      <button type="button" class="primary" title={name} onClick={() => download(file, name)}>
        <Icon name="download" />
        Download
      </button>
    </Section>
  );
}

function Errors({ session, result: { check, setup } }: Props) {
  if ('failure' in check)
    return <p class="caution">It was not measured, since the original did not run. {check.failure}</p>;
  return (
    <Result isStale={session.runs.isStale({ setup })}>
      <InputsLine setup={setup} feeds={check.feeds} />
      {areAllMadeUp(setup) && (
        <p class="caution">The inputs are made up. Choose real ones under Run for an error that you can trust.</p>
      )}
      {check.errors.map(({ name, error, cosine, largestDifference, problem }) => (
        <article key={name} class="card" aria-label={`Error of ${name}`}>
          <b>
            <Name text={name} />
          </b>
          {problem ? (
            <p class="warning">It {problem}.</p>
          ) : (
            <Facts
              look="tiles"
              facts={[
                [
                  cosine === undefined ? 'Elements that differ' : 'Relative error',
                  `${Number((error * 100).toPrecision(2))}%`,
                ],
                ['Cosine', cosine?.toFixed(5)],
                ['Largest difference', largestDifference === undefined ? undefined : formatNumber(largestDifference)],
              ]}
            />
          )}
        </article>
      ))}
    </Result>
  );
}

export function ShrinkPanel({ session }: PanelProps) {
  const { shrinker, runs } = session;
  const mode = shrinker.mode.value;
  const result = shrinker.result.value;
  return (
    <div class="panel">
      <Section title="Mode">
        <Segments
          label="Mode"
          options={Object.keys(modes) as QuantizeMode[]}
          value={mode}
          onChange={(mode) => shrinker.setMode(mode)}
        />
        <p class="hint">{modes[mode]}</p>
        <button type="button" onClick={() => shrinker.shrink(runs.setup.value)}>
          Shrink the model
        </button>
        <Progress task={shrinker.shrinking} />
        <Failure task={shrinker.shrinking} title="The model could not be shrunk" />
      </Section>
      {result && (
        <>
          <Size session={session} result={result} />
          <Section title="Error">
            <Errors session={session} result={result} />
          </Section>
        </>
      )}
    </div>
  );
}
