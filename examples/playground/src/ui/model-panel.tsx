import { formatCount, formatDims, shorten } from '../format.js';
import type { Place, ValueDescription } from '../model/description.js';
import { BarList } from './bar-list.js';
import { Facts, Section, Signature } from './controls.js';
import type { PanelProps } from './workspace.js';

const longestText = 600;

function Terminal({ value, session }: Pick<PanelProps, 'session'> & { value: ValueDescription }) {
  const dims = session.runs.dimsOf(value);
  const isSettled = value.dims && formatDims(dims) !== formatDims(value.dims);
  return (
    <div>
      <Signature {...value} dims={dims} />
      {isSettled && <p class="hint">In the last run. The file has {shorten(formatDims(value.dims), 120)}</p>}
    </div>
  );
}

export function ModelPanel({ session, reveal }: PanelProps) {
  const { metadata, inputs, outputs, operators, parameters } = session.description;
  const opsets = Object.entries(metadata.opsets).map(([domain, version]) => `${domain || 'ai.onnx'} ${version}`);
  const properties = Object.entries(metadata.properties);
  const bars = operators.map(({ name, places }) => ({
    label: name,
    share: places.length / (operators[0]?.places.length ?? 1),
    figure: formatCount(places.length),
    onChoose: () => reveal(places[0] as Place),
  }));
  return (
    <div class="panel">
      <Section title="File">
        <Facts
          facts={[
            ['Graph', metadata.graphName],
            ['Made by', `${metadata.producerName} ${metadata.producerVersion}`.trim()],
            ['Opsets', opsets.join(', ')],
            ['Parameters', formatCount(parameters)],
            ['Description', shorten(metadata.description, longestText)],
          ]}
        />
        {metadata.producerName === 'TFLite' && (
          <p class="hint">
            The graph has the ONNX operators that the file is read as. The transposes around convolutions cancel out,
            and take no time.
          </p>
        )}
      </Section>
      {Object.entries({ Inputs: inputs, Outputs: outputs }).map(([title, values]) => (
        <Section key={title} title={title}>
          {values.map((value) => (
            <Terminal key={value.name} value={value} session={session} />
          ))}
        </Section>
      ))}
      <Section title="Operators">
        <BarList label="Nodes by operator" look="counts" bars={bars} />
      </Section>
      {properties.length > 0 && (
        <Section title="Properties">
          <Facts facts={properties.map(([key, text]) => [key, shorten(text, longestText)])} />
        </Section>
      )}
    </div>
  );
}
