// What stands with each result: which inputs it is for, whether they still hold, and whether any were guessed.
import type { ComponentChildren } from 'preact';
import { formatCount, listed } from '../format.js';
import type { Outcome } from '../state/runner.js';
import { areAllMadeUp, describeInputs, guessesIn } from '../views/provenance.js';

const shownInputs = 3;

/** Fades what it holds while that is stale, and reveals the mark in its `InputsLine`. */
export function Result({ isStale, children }: { isStale: boolean; children: ComponentChildren }) {
  return <div class={isStale ? 'result stale' : 'result'}>{children}</div>;
}

export function InputsLine({ setup, feeds }: Omit<Outcome, 'outputs'>) {
  const inputs = describeInputs(setup, feeds);
  const more = inputs.length - shownInputs;
  return (
    <p class="inputs-line hint">
      <span title={inputs.join('\n')}>
        {inputs.length > 0 && `For ${inputs.slice(0, shownInputs).join(' · ')}`}
        {more > 0 && ` · ${formatCount(more)} more`}
      </span>
      <mark>Out of date</mark>
    </p>
  );
}

export function Provenance(outcome: Omit<Outcome, 'outputs'>) {
  const guesses = guessesIn(outcome.setup);
  return (
    <>
      <InputsLine {...outcome} />
      {areAllMadeUp(outcome.setup) && (
        <p class="caution">The inputs are made up. This shows that the model runs, and not what it would answer.</p>
      )}
      {guesses.length > 0 && (
        <p class="caution">This rests on a guess at the {listed(guesses)}. A wrong guess gives a wrong answer.</p>
      )}
    </>
  );
}
