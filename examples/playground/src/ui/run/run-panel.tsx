import { counted } from '../../format.js';
import type { Place } from '../../model/description.js';
import { openDimensions } from '../../run/dimensions.js';
import type { Runs } from '../../state/runs.js';
import { Alert, Failure, Section, Signature, TextField } from '../controls.js';
import { Provenance, Result } from '../provenance.js';
import { ValueView } from '../value/value-view.js';
import type { PanelProps } from '../workspace.js';
import { BackendSection } from './backend-section.js';
import { InputCard } from './input-card.js';
import { RunBar } from './run-bar.js';

function Unsupported({ session, reveal }: PanelProps) {
  const { unsupported } = session.description;
  if (unsupported.length === 0) return null;
  return (
    <Alert title={`This model needs ${counted(unsupported.length, 'operator')} that Tenrec lacks`}>
      <ul aria-label="Unsupported operators">
        {unsupported.map(({ name, places }) => (
          <li key={name}>
            <button type="button" class="link" onClick={() => reveal(places[0] as Place)}>
              {name}
            </button>{' '}
            in {counted(places.length, 'node')}
          </li>
        ))}
      </ul>
      <p>
        You can still explore the graph, and look at the values before those nodes. In your own code, the option{' '}
        <code>ops</code> adds an operator.
      </p>
    </Alert>
  );
}

function SizeField({ name, runs }: { name: string; runs: Runs }) {
  const { sizes } = runs.setup.value;
  const used = runs.usedSizes.value.get(name);
  return (
    <TextField
      label={`Size of ${name}`}
      inputMode="numeric"
      title="A whole number, or nothing to have it guessed"
      placeholder={used === undefined ? 'auto' : `${used} (auto)`}
      value={sizes.get(name) ?? ''}
      onInput={(text) => runs.edit({ sizes: new Map(sizes).set(name, text) })}
      onCommit={() => runs.commit()}
    />
  );
}

function Outputs({ session }: Pick<PanelProps, 'session'>) {
  const { description, runs } = session;
  const outcome = runs.outcome.value;
  return (
    <Result isStale={outcome !== undefined && runs.isStale(outcome)}>
      {outcome && <Provenance {...outcome} />}
      {description.outputs.map((output) => {
        const summary = outcome?.outputs.find(({ name }) => name === output.name);
        return (
          <article key={output.name} class="card" aria-label={`Output ${output.name}`}>
            <Signature {...output} {...summary} />
            {outcome && summary && <ValueView {...{ summary, outcome, session }} quantization={output.quantization} />}
          </article>
        );
      })}
    </Result>
  );
}

export function RunPanel({ session, reveal }: PanelProps) {
  const { description, runs } = session;
  const dimensions = new Set(description.inputs.flatMap(openDimensions).map(([name]) => name));
  return (
    <>
      <div class="panel">
        <Unsupported session={session} reveal={reveal} />
        <Section title="Inputs">
          {runs.setup.value.inputs.map((settings) => (
            <InputCard key={settings.input.name} settings={settings} runs={runs} />
          ))}
          {description.inputs.length === 0 && <p class="hint">The model takes none.</p>}
          {dimensions.size > 0 && (
            <fieldset class="sizes" aria-label="Symbolic dimensions">
              {Array.from(dimensions, (name) => (
                <SizeField key={name} name={name} runs={runs} />
              ))}
            </fieldset>
          )}
        </Section>
        <Section title="Outputs">
          <Outputs session={session} />
        </Section>
        <BackendSection runs={runs} />
      </div>
      <Failure task={runs.running} title="The model did not run" />
      <RunBar session={session} />
    </>
  );
}
