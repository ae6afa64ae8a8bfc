import { useRef } from 'preact/hooks';
import { counted, formatShare, formatTime } from '../../format.js';
import { isBlank } from '../../run/input-settings.js';
import type { Runs } from '../../state/runs.js';
import type { Session } from '../../state/session.js';
import { scoresOf } from '../../views/classes.js';
import { areAllMadeUp, guessesIn } from '../../views/provenance.js';
import { Icon } from '../icon.js';

function Status({ runs }: { runs: Runs }) {
  const { activity, failure, wasCancelled } = runs.running;
  const measurement = runs.measurement.value;
  const outcome = runs.outcome.value;
  if (activity.value) return <>{activity.value.label}…</>;
  if (wasCancelled.value) return <>Cancelled</>;
  if (failure.value !== undefined || !runs.canRun) return <>No result</>;
  if (runs.setup.value.inputs.some(isBlank)) return <>The pad is empty</>;
  if (outcome && runs.isStale(outcome) && !runs.running.isBusy) return <>The inputs have changed</>;
  if (!measurement || runs.isStale(measurement)) return null;
  const { backend, threads } = measurement.engine;
  return (
    <>
      <b>{formatTime(measurement.milliseconds)}</b> a run
      <span>, on {backend === 'webgpu' ? 'WebGPU' : counted(threads, 'thread')}</span>
    </>
  );
}

/** A classifier's answer, for a screen that is too low to show it together with the input. */
function TopClass({ session: { runs, labels, description } }: { session: Session }) {
  const outcome = runs.outcome.value;
  if (!outcome || areAllMadeUp(outcome.setup)) return null;
  const scores = outcome.outputs
    .map(({ name, parts: [part, other] }, index) =>
      part && !other ? scoresOf(name, part, labels.value, description.outputs[index]?.quantization) : undefined,
    )
    .find((scores) => scores?.seemToClassify && scores.rows === 1);
  const ranking = scores?.rank(0);
  const best = ranking?.top[0];
  if (!best) return null;
  return (
    <p class={runs.isStale(outcome) ? 'top-class stale' : 'top-class'} title="The top class">
      <b>{best.name ?? best.label}</b>
      {guessesIn(outcome.setup).length > 0 ? (
        <mark>guess</mark>
      ) : (
        ranking.areProbabilities && <span>{formatShare(best.score)}</span>
      )}
    </p>
  );
}

/** Cancel is a button of its own: leaving a field starts a run, which a click that is meant for Run must not end. */
export function RunBar({ session }: { session: Session }) {
  const { runs } = session;
  const activity = runs.running.activity.value;
  const runButton = useRef<HTMLButtonElement>(null);
  function cancel() {
    runs.running.cancel();
    runButton.current?.focus();
  }
  return (
    <div class="run-bar">
      {activity && <progress aria-label={activity.label} />}
      <TopClass session={session} />
      <output>
        <Status runs={runs} />
      </output>
      {activity && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
      <button ref={runButton} type="button" disabled={!runs.canRun} onClick={() => runs.run()}>
        <Icon name="play" />
        Run
      </button>
    </div>
  );
}
