import type { Runs } from '../../state/runs.js';
import { Section, Segments } from '../controls.js';

const backends = { CPU: 'cpu', WebGPU: 'webgpu', Auto: 'auto' } as const;
const labels = Object.keys(backends) as (keyof typeof backends)[];

export function BackendSection({ runs }: { runs: Runs }) {
  const reason = runs.measurement.value?.engine.backendReason;
  return (
    <Section title="Back end">
      <Segments
        label="Back end"
        options={labels}
        value={labels.find((label) => backends[label] === runs.backend.value) ?? 'CPU'}
        onChange={(label) => runs.setBackend(backends[label])}
      />
      {reason && <p class="hint">It runs on the CPU, since {reason}.</p>}
    </Section>
  );
}
