import type { Placement } from 'tenrec';
import { counted, formatCount } from '../format.js';
import { Name, Section } from './controls.js';
import type { PanelProps } from './workspace.js';

/** Steps with the same operator and reason share a row, which leads to the first of them. */
function groupSteps(steps: Placement['onCpu']) {
  const groups = new Map<string, (typeof steps)[number] & { key: string; count: number }>();
  for (const step of steps) {
    const key = JSON.stringify([step.op, step.reason]);
    const group = groups.get(key) ?? { ...step, key, count: 0 };
    groups.set(key, { ...group, count: group.count + 1 });
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}

export function PlacementSection({ placement, session, reveal }: PanelProps & { placement: Placement }) {
  const { gpu, cpu, onCpu } = placement;
  return (
    <Section title="Where the steps run">
      <p>
        {counted(gpu, 'step')} on the GPU, and {formatCount(cpu)} on the CPU.
      </p>
      {onCpu.length > 0 && (
        <ul class="placement" aria-label="Steps on the CPU">
          {groupSteps(onCpu).map(({ key, node, op, reason, count }) => {
            const place = session.explorer.placeOfNode(node);
            return (
              <li key={key}>
                {place ? (
                  <button type="button" class="link" onClick={() => reveal(place)}>
                    <Name text={op} />
                  </button>
                ) : (
                  <Name text={op} />
                )}{' '}
                × {formatCount(count)}
                <p class="hint">{reason}</p>
              </li>
            );
          })}
        </ul>
      )}
    </Section>
  );
}
