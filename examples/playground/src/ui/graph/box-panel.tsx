// The selected node's attributes, inputs and outputs, and any of their values.
import { useLayoutEffect, useState } from 'preact/hooks';
import { formatCount, formatTime } from '../../format.js';
import { mainScope, type Place, type ValueDescription } from '../../model/description.js';
import type { Session } from '../../state/session.js';
import { Alert, Facts, Failure, IconButton, Name, Progress, Section, Signature } from '../controls.js';
import { InputsLine, Result } from '../provenance.js';
import { ValueView } from '../value/value-view.js';

const pageSize = 50;

interface Props {
  session: Session;
  place: Place;
  go(to: { scope: number; box?: number }): void;
}

function InnerValue({ session, isConstant }: { session: Session; isConstant: boolean }) {
  const { runs } = session;
  const { inner, computing } = runs.inspector;
  const outcome = inner.value?.outcome;
  const summary = outcome?.outputs[0];
  if (computing.failure.value !== undefined) return <Failure task={computing} title="It could not be computed" />;
  if (!summary) return <Progress task={computing} />;
  return (
    <Result isStale={!isConstant && runs.isStale(outcome)}>
      {!isConstant && <InputsLine {...outcome} />}
      <ValueView {...{ summary, outcome, session }} />
    </Result>
  );
}

function ValueCard({ value, session, place, go }: Props & { value: ValueDescription }) {
  const { name, source, elements } = value;
  const { inspector } = session.runs;
  const inner = inspector.inner.value?.name === name ? inspector.inner.value : undefined;
  const isOpen = inner !== undefined && (inner.outcome !== undefined || !inspector.computing.wasCancelled.value);
  const signature = inner?.outcome?.outputs[0] ?? { ...value, dims: session.runs.dimsOf(value, place.scope) };
  const follow = source === undefined || source === place.box ? undefined : () => go({ ...place, box: source });
  return (
    <article class="card value" aria-label={`Value ${name}`}>
      <Signature {...signature} onFollow={follow} />
      {elements === undefined && place.scope === mainScope && (
        <button type="button" aria-expanded={isOpen} onClick={() => inspector.inspect(isOpen ? undefined : name)}>
          {isOpen ? 'Hide' : 'View'}
        </button>
      )}
      {elements !== undefined && <p class="elements">{elements || 'No elements'}</p>}
      {isOpen && <InnerValue session={session} isConstant={source === undefined} />}
    </article>
  );
}

function Values({ title, values, ...props }: Props & { title: string; values: ValueDescription[] }) {
  const [shown, setShown] = useState(pageSize);
  if (values.length === 0) return null;
  return (
    <Section title={title}>
      {values.slice(0, shown).map((value, slot) => (
        <ValueCard key={slot} value={value} {...props} />
      ))}
      {values.length > shown && (
        <button type="button" onClick={() => setShown(shown * 2)}>
          Show more of the {formatCount(values.length)}
        </button>
      )}
    </Section>
  );
}

export function BoxPanel(props: Props) {
  const { session, place, go } = props;
  const { kind, title, name, id, operatorSet, isSupported, attributes, inputs, outputs } =
    session.explorer.boxAt(place);
  const milliseconds = id === undefined ? undefined : session.runs.nodeTimes.value.get(id);
  const close = () => go({ scope: place.scope });
  useLayoutEffect(() => () => session.runs.inspector.inspect(), []);
  return (
    <aside class="box-panel" aria-label="Details" onKeyDown={({ key }) => key === 'Escape' && close()}>
      <header>
        <div>
          <h2>{title}</h2>
          <p class="hint">{kind === 'node' ? <Name text={name} /> : `Graph ${kind}`}</p>
        </div>
        <IconButton icon="close" label="Close the details" onClick={close} />
      </header>
      <div class="panel">
        {!isSupported && (
          <Alert title="Not supported">
            <p>Tenrec lacks this operator, or one that it is made of.</p>
          </Alert>
        )}
        {operatorSet && (
          <Facts
            facts={[
              ['Opset', `${operatorSet.domain || 'ai.onnx'} ${operatorSet.version}`],
              ['Time', milliseconds === undefined ? undefined : formatTime(milliseconds)],
            ]}
          />
        )}

        {attributes.length > 0 && (
          <Section title="Attributes">
            <Facts
              facts={attributes.map((attribute) => [
                attribute.name,
                'text' in attribute ? (
                  attribute.text || '""'
                ) : (
                  <button type="button" class="link" onClick={() => go({ scope: attribute.scope })}>
                    Open the subgraph
                  </button>
                ),
              ])}
            />
          </Section>
        )}
        <Values title="Outputs" values={outputs} {...props} />
        <Values title="Inputs" values={inputs} {...props} />
        {place.scope !== mainScope && <p class="hint">A subgraph's values can be seen only as its node's outputs.</p>}
      </div>
    </aside>
  );
}
