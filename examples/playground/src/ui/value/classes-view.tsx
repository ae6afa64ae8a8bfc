import { counted, formatCount, formatNumber, formatShare } from '../../format.js';
import type { Session } from '../../state/session.js';
import type { Ranking } from '../../views/classes.js';
import { BarList } from '../bar-list.js';
import { FileButton } from '../file-button.js';

function LabelsNote({ count, session }: { count: number; session: Session }) {
  const labels = session.labels.value;
  return (
    <p class="hint">
      {labels?.count === count && `Names from ${labels.origin}. `}
      {labels &&
        labels.count !== count &&
        `The names in ${labels.origin} are for ${formatCount(labels.count)} classes, and here are ${counted(count, 'score')}. `}
      <FileButton class="link" onFiles={(labels) => session.take({ labels })}>
        Choose a labels file
      </FileButton>
    </p>
  );
}

export function ClassesView({ ranking, count, session }: { ranking: Ranking; count: number; session: Session }) {
  const { top, areProbabilities } = ranking;
  const best = top[0]?.score ?? 0;
  const bars = top.map(({ label, name, score }) => ({
    label: name ?? label,
    note: name && label,
    // Other scores are drawn as the odds that they would have against the best, were they logits.
    share: areProbabilities ? score : Math.exp(score - best),
    figure: areProbabilities ? formatShare(score) : formatNumber(score),
  }));
  return (
    <>
      <BarList label="Top classes" look={top[0]?.name === undefined ? 'classes' : 'named-classes'} bars={bars} />
      <p class="unseen" aria-live="polite">
        The top class is {bars[0]?.label}
      </p>
      <LabelsNote count={count} session={session} />
    </>
  );
}
