// Shows a value as top classes, a picture or statistics.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { counted, formatNumber, formatShare } from '../format.js';
import type { Picture } from '../run/pictures.js';
import type { Ranking, Statistics, Summary } from '../run/summary.js';
import { BarList } from './bar-list.js';
import { Facts, Segments } from './controls.js';

/** Any vector can be ranked, but an embedding or a robot's actions should not open that way. */
const seemsToClassify = (name: string, { areProbabilities, count }: Ranking) =>
  areProbabilities || /logit|class|label|prob/i.test(name) || [10, 100, 1000, 1001].includes(count);

function Classes({ top, areProbabilities }: Ranking) {
  const best = top[0]?.score ?? 0;
  const bars = top.map(({ label, score }) => ({
    label,
    // Other scores are drawn as the odds that they would have against the best, were they logits.
    share: areProbabilities ? score : Math.exp(score - best),
    figure: areProbabilities ? formatShare(score) : formatNumber(score),
  }));
  return (
    <>
      <BarList label="Top classes" look="classes" bars={bars} />
      <p class="unseen" aria-live="polite">
        The top class is {top[0]?.label}
      </p>
    </>
  );
}

function PictureView({ image, caption }: Picture) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext('2d')?.putImageData(image, 0, 0), [image]);
  return (
    <figure class="picture">
      <canvas ref={canvas} role="img" aria-label={caption} width={image.width} height={image.height} />
      <figcaption class="hint">{caption}</figcaption>
    </figure>
  );
}

function StatisticsView({ least, greatest, mean, deviation, histogram, notFinite }: Statistics) {
  const tallest = Math.max(...histogram);
  const figures = Object.entries({ Min: least, Max: greatest, Mean: mean, Deviation: deviation });
  return (
    <>
      {tallest > 0 && (
        <>
          <div class="histogram" role="img" aria-label="A histogram from the least value to the greatest">
            {histogram.map((count, bin) => (
              <span key={bin} style={{ height: count && `${4 + (96 * count) / tallest}%` }} />
            ))}
          </div>
          <Facts look="tiles" facts={figures.map(([term, value]) => [term, formatNumber(value)])} />
        </>
      )}
      {notFinite > 0 && <p class="warning">NaN or infinity in {counted(notFinite, 'element')}</p>}
    </>
  );
}

export function SummaryView({ name, ranking, pictures, statistics, elements }: Summary) {
  const views = [...pictures.map(({ name }) => name), 'Statistics'];
  if (ranking) views.splice(seemsToClassify(name, ranking) ? 0 : views.length, 0, 'Classes');
  const [chosen, choose] = useState('');
  const view = views.includes(chosen) ? chosen : (views[0] as string);
  const picture = pictures.find(({ name }) => name === view);
  return (
    <div class="summary">
      {views.length > 1 && <Segments label={`View of ${name}`} options={views} value={view} onChange={choose} />}
      {view === 'Classes' && ranking && <Classes {...ranking} />}
      {picture && <PictureView {...picture} />}
      {view === 'Statistics' && statistics && <StatisticsView {...statistics} />}
      {view === 'Statistics' && <p class="elements">{elements || 'No elements'}</p>}
    </div>
  );
}
