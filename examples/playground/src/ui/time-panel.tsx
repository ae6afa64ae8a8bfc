import { useState } from 'preact/hooks';
import type { ProfileStep } from 'tenrec';
import { counted, formatBytes, formatShare, formatTime } from '../format.js';
import { BarList } from './bar-list.js';
import { Facts, Failure, Section, Segments } from './controls.js';
import { PlacementSection } from './placement-section.js';
import { InputsLine, Result } from './provenance.js';
import { BackendSection } from './run/backend-section.js';
import { RunBar } from './run/run-bar.js';
import type { PanelProps } from './workspace.js';

const groupings = ['By operator', 'By node'] as const;

/** The slowest group comes first. */
function groupSteps(steps: readonly ProfileStep[], field: 'op' | 'node') {
  const groups = new Map<string, { name: string; operators: string[]; milliseconds: number }>();
  for (const step of steps) {
    const group = groups.get(step[field]) ?? { name: step[field], operators: [], milliseconds: 0 };
    group.operators.push(step.op);
    group.milliseconds += step.milliseconds;
    groups.set(group.name, group);
  }
  return [...groups.values()].sort((a, b) => b.milliseconds - a.milliseconds);
}

function TimeChart({ steps, session, reveal }: PanelProps & { steps: readonly ProfileStep[] }) {
  const [grouping, setGrouping] = useState<(typeof groupings)[number]>('By operator');
  const isByNode = grouping === 'By node';
  const groups = groupSteps(steps, isByNode ? 'node' : 'op');
  const total = groups.reduce((sum, { milliseconds }) => sum + milliseconds, 0) || 1;
  const bars = groups.map(({ name, operators, milliseconds }) => {
    const place = isByNode ? session.explorer.placeOfNode(name) : undefined;
    const box = place && session.explorer.boxAt(place);
    return {
      label: isByNode ? (box?.title ?? operators.join(', ')) : name,
      note: isByNode ? (box?.name ?? name) : `× ${operators.length}`,
      share: milliseconds / (groups[0]?.milliseconds || 1),
      figure: `${formatTime(milliseconds)} · ${formatShare(milliseconds / total)}`,
      onChoose: place && (() => reveal(place)),
    };
  });
  return (
    <Section title="Where the time goes">
      <Segments label="Grouping" options={groupings} value={grouping} onChange={setGrouping} />
      <BarList key={grouping} label={`Time ${grouping.toLowerCase()}`} look="time" bars={bars} />
      <p class="hint">These are the steps that the engine runs. A node that it has fused or folded away has no time.</p>
    </Section>
  );
}

export function TimePanel({ session, reveal }: PanelProps) {
  const measurement = session.runs.measurement.value;
  const reason = measurement?.engine.reason;
  const isOnGpu = measurement?.engine.backend === 'webgpu';
  return (
    <>
      <div class="panel">
        <BackendSection runs={session.runs} />
        {measurement ? (
          <Result isStale={session.runs.isStale(measurement)}>
            <InputsLine {...measurement} />
            <Section title="On this device">
              <Facts
                look="tiles"
                facts={[
                  ['A run', formatTime(measurement.milliseconds)],
                  ['Compiling', formatTime(measurement.loadMilliseconds)],
                  ['Memory', formatBytes(measurement.memory.heap + (measurement.memory.gpu ?? 0))],
                ]}
              />
              <p class="hint">
                The median of {counted(measurement.runs, 'run')}, with {isOnGpu && 'WebGPU, and for the rest '}
                {measurement.engine.build === 'relaxed' ? 'relaxed SIMD' : 'SIMD'} on{' '}
                {counted(measurement.engine.threads, 'thread')}
                {reason && `, since ${reason}`}.
              </p>
            </Section>
            {isOnGpu && <PlacementSection placement={measurement.placement} session={session} reveal={reveal} />}
            <TimeChart steps={measurement.steps} session={session} reveal={reveal} />
          </Result>
        ) : (
          <p class="empty">Times appear here once the model has run.</p>
        )}
      </div>
      <Failure task={session.runs.running} title="The model did not run" />
      <RunBar session={session} />
    </>
  );
}
