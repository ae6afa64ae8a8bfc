import { counted, formatItems, formatNumber } from '../../format.js';
import type { Labels } from '../../model/labels.js';
import type { Part, Statistics } from '../../run/summary.js';
import { Facts } from '../controls.js';

const shownElements = 12;

function Spread({ least, greatest, mean, deviation, histogram, notFinite }: Statistics) {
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

export function StatisticsView({ part: { statistics, elements }, names }: { part: Part; names?: Labels['names'] }) {
  return (
    <>
      {statistics && <Spread {...statistics} />}
      <p class="elements">{formatItems(elements, shownElements, names) || 'No elements'}</p>
    </>
  );
}
