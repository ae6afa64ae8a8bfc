import { counted, formatTime } from '../../format.js';
import type { Runs } from '../../state/runs.js';
import { Icon } from '../icon.js';

function Status({ runs }: { runs: Runs }) {
  const { activity, failure, wasCancelled } = runs.running;
  const measurement = runs.measurement.value;
  if (activity.value) return <>{activity.value.label}…</>;
  if (wasCancelled.value) return <>Cancelled</>;
  if (failure.value !== undefined || !runs.canRun) return <>No result</>;
  if (!measurement) return null;
  const { backend, threads } = measurement.engine;
  return (
    <>
      <b>{formatTime(measurement.milliseconds)}</b> a run, on{' '}
      {backend === 'webgpu' ? 'WebGPU' : counted(threads, 'thread')}
    </>
  );
}

/** One button both runs and cancels, so that it keeps the focus. */
export function RunBar({ runs }: { runs: Runs }) {
  const activity = runs.running.activity.value;
  return (
    <div class="run-bar">
      {activity && <progress aria-label={activity.label} />}
      <output>
        <Status runs={runs} />
      </output>
      <button type="button" disabled={!runs.canRun} onClick={() => (activity ? runs.running.cancel() : runs.run())}>
        <Icon name={activity ? 'close' : 'play'} />
        {activity ? 'Cancel' : 'Run'}
      </button>
    </div>
  );
}
