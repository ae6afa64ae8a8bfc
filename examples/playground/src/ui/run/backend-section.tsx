import type { Runs } from '../../state/runs.js';
import { Section, Segments } from '../controls.js';

const backends = { CPU: 'cpu', WebGPU: 'webgpu', Auto: 'auto' } as const;
const labels = Object.keys(backends) as (keyof typeof backends)[];

export function BackendSection({ runs }: { runs: Runs }) {
  const { backend } = runs.setup.value;
  const measurement = runs.measurement.value;
  const reason = measurement?.setup.backend === backend && measurement.engine.backendReason;
  function choose(label: keyof typeof backends) {
    runs.edit({ backend: backends[label] });
    runs.run();
  }
  return (
    <Section title="Back end">
      <Segments
        label="Back end"
        options={labels}
        value={labels.find((label) => backends[label] === backend) ?? 'CPU'}
        onChange={choose}
      />
      {reason && <p class="hint">It runs on the CPU, since {reason}.</p>}
    </Section>
  );
}
