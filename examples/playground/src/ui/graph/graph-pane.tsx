import { useRef } from 'preact/hooks';
import type { Place } from '../../model/description.js';
import type { Explorer } from '../../state/explorer.js';
import type { Session } from '../../state/session.js';
import { Failure, Progress } from '../controls.js';
import { BoxPanel } from './box-panel.js';
import { GraphView } from './graph-view.js';
import { Search } from './search.js';

function WayOut({ explorer, go }: { explorer: Explorer; go(place: Place): void }) {
  const { name, owner } = explorer.scope.value;
  if (!owner) return null;
  return (
    <button type="button" class="way-out" onClick={() => go(owner)}>
      ← Out of {name}
    </button>
  );
}

function NoLayout({ explorer }: { explorer: Explorer }) {
  const { layingOut } = explorer;
  return (
    <div class="no-layout">
      <Progress task={layingOut} />
      <Failure task={layingOut} title="The graph could not be laid out" />
      {layingOut.wasCancelled.value && (
        <button type="button" onClick={() => explorer.layOut()}>
          Lay out the graph
        </button>
      )}
    </div>
  );
}

export function GraphPane({ session }: { session: Session }) {
  const { explorer } = session;
  const scope = explorer.scopeIndex.value;
  const layout = explorer.layout.value;
  const selection = explorer.selection.value;
  const frame = useRef<HTMLDivElement>(null);

  /** The control that was used may be about to go, so the focus moves to the graph. */
  function go({ scope, box }: { scope: number; box?: number }) {
    explorer.show(scope, box);
    frame.current?.focus();
  }

  return (
    <div class="graph-pane">
      <div class="stage">
        <div class="toolbar">
          <Search explorer={explorer} onChoose={go} />
          <WayOut explorer={explorer} go={go} />
        </div>
        <GraphView session={session} frame={frame} />
        {!layout && <NoLayout explorer={explorer} />}
      </div>
      {selection !== undefined && (
        <BoxPanel key={`${scope} ${selection}`} session={session} place={{ scope, box: selection }} go={go} />
      )}
    </div>
  );
}
