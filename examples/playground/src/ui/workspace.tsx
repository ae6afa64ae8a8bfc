import { useEffect, useState } from 'preact/hooks';
import { counted, formatBytes } from '../format.js';
import type { Place } from '../model/description.js';
import type { Session } from '../state/session.js';
import { GraphPane } from './graph/graph-pane.js';
import { ModelPanel } from './model-panel.js';
import { RunPanel } from './run/run-panel.js';
import { ShrinkPanel } from './shrink-panel.js';
import { TimePanel } from './time-panel.js';

const panels = { Run: RunPanel, Time: TimePanel, Shrink: ShrinkPanel, Model: ModelPanel };
type Tab = keyof typeof panels | 'Graph';

export interface PanelProps {
  session: Session;
  /** Selects a box, and brings the graph into view. */
  reveal(place: Place): void;
}

const narrowScreen = matchMedia('(width < 800px)');

function useIsNarrow(): boolean {
  const [isNarrow, setIsNarrow] = useState(narrowScreen.matches);
  useEffect(() => {
    const update = () => setIsNarrow(narrowScreen.matches);
    narrowScreen.addEventListener('change', update);
    return () => narrowScreen.removeEventListener('change', update);
  }, []);
  return isNarrow;
}

/**
 * The graph lies beside the panels, and on a narrow screen is one of them. `onUse` waits for the end of a click, so that
 * it can change the layout without moving anything from under the pointer.
 */
export function Workspace({ session, onUse }: { session: Session; onUse(): void }) {
  const { name, bytes, description, explorer } = session;
  const isNarrow = useIsNarrow();
  const [chosen, choose] = useState<Tab>('Run');
  const tabs: Tab[] = isNarrow ? ['Run', 'Graph', 'Time', 'Model', 'Shrink'] : ['Run', 'Time', 'Model', 'Shrink'];
  const tab = tabs.includes(chosen) ? chosen : 'Run';
  const Panel = tab === 'Graph' ? undefined : panels[tab];
  const nodes = description.operators.reduce((count, { places }) => count + places.length, 0);

  function reveal({ scope, box }: Place) {
    explorer.show(scope, box);
    if (isNarrow) choose('Graph');
  }

  return (
    <main class="workspace" onClickCapture={onUse} onInputCapture={onUse}>
      <div class="sidebar">
        <div class="model-title">
          <h2 title={name}>{name}</h2>
          <span>
            {counted(nodes, 'node')} · {formatBytes(bytes)}
          </span>
        </div>
        <nav class="tabs" aria-label="Views">
          {tabs.map((each) => (
            <button key={each} type="button" aria-current={each === tab} onClick={() => choose(each)}>
              {each}
            </button>
          ))}
        </nav>
        {Panel && <Panel session={session} reveal={reveal} />}
      </div>
      {(!isNarrow || !Panel) && <GraphPane session={session} />}
    </main>
  );
}
