import { formatCount, shorten } from '../format.js';
import type { Place } from '../model/description.js';
import { BarList } from './bar-list.js';
import { Facts, Section, Signature } from './controls.js';
import type { PanelProps } from './workspace.js';

const longestText = 600;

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
      </Section>
      {Object.entries({ Inputs: inputs, Outputs: outputs }).map(([title, values]) => (
        <Section key={title} title={title}>
          {values.map((value) => (
            <Signature key={value.name} {...value} />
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
