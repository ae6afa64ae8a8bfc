// The selected node's attributes, inputs and outputs, and any of their values.
import { useLayoutEffect, useState } from 'preact/hooks';
import { formatCount, formatTime } from '../../format.js';
import { mainScope, type Place, type ValueDescription } from '../../model/description.js';
import type { Session } from '../../state/playground.js';
import type { Runs } from '../../state/runs.js';
import { Alert, Facts, Failure, IconButton, Name, Progress, Section, Signature } from '../controls.js';
import { SummaryView } from '../summary-view.js';

const pageSize = 50;

interface Props {
  session: Session;
  place: Place;
  go(to: { scope: number; box?: number }): void;
}

function InnerValue({ runs }: { runs: Runs }) {
  const summary = runs.inner.value?.summary;
  if (runs.inspecting.failure.value !== undefined)
    return <Failure task={runs.inspecting} title="It could not be computed" />;
  return summary ? <SummaryView {...summary} /> : <Progress task={runs.inspecting} />;
}

function ValueCard({ value, session: { runs }, place, go }: Props & { value: ValueDescription }) {
  const { name, source, elements } = value;
  const inner = runs.inner.value;
  const isOpen = inner?.name === name && (inner.summary !== undefined || !runs.inspecting.wasCancelled.value);
  const follow = source === undefined || source === place.box ? undefined : () => go({ ...place, box: source });
  return (
    <article class="card value" aria-label={`Value ${name}`}>
      <Signature {...(isOpen && inner.summary ? inner.summary : value)} onFollow={follow} />
      {elements === undefined && place.scope === mainScope && (
        <button type="button" aria-expanded={isOpen} onClick={() => runs.inspect(isOpen ? undefined : name)}>
          {isOpen ? 'Hide' : 'View'}
        </button>
      )}
      {elements !== undefined && <p class="elements">{elements || 'No elements'}</p>}
      {isOpen && <InnerValue runs={runs} />}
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
  const { kind, title, name, operatorSet, isSupported, attributes, inputs, outputs } = session.explorer.boxAt(place);
  const milliseconds = kind === 'node' ? session.runs.nodeTimes.value.get(name) : undefined;
  const close = () => go({ scope: place.scope });
  useLayoutEffect(() => () => session.runs.inspect(), []);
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
