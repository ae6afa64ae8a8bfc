import { useState } from 'preact/hooks';
import { formatCount } from '../format.js';

export interface Bar {
  label: string;
  note?: string;
  /** The bar's length, from 0 to 1. */
  share: number;
  figure: string;
  onChoose?(): void;
}

type Look = 'classes' | 'named-classes' | 'time' | 'counts';

const pageSize = 25;

function BarContent({ label, note, share, figure }: Bar) {
  return (
    <>
      <span class="label" title={note ? `${label} ${note}` : label}>
        <span>{label}</span> {note && <small>{note}</small>}
      </span>
      <span class="figure">{figure}</span>
      <span class="track">
        <span style={{ width: `${share * 100}%` }} />
      </span>
    </>
  );
}

/** A bar chart that is also a list. */
export function BarList({ label, bars, look }: { label: string; bars: Bar[]; look: Look }) {
  const [shown, setShown] = useState(pageSize);
  return (
    <>
      <ol class={`bars ${look}`} aria-label={label}>
        {bars.slice(0, shown).map((bar, index) => (
          <li key={index}>
            {bar.onChoose ? (
              <button type="button" class="bar" onClick={bar.onChoose}>
                <BarContent {...bar} />
              </button>
            ) : (
              <div class="bar">
                <BarContent {...bar} />
              </div>
            )}
          </li>
        ))}
      </ol>
      {bars.length > shown && (
        <button type="button" onClick={() => setShown(shown * 2)}>
          Show more of the {formatCount(bars.length)}
        </button>
      )}
    </>
  );
}
