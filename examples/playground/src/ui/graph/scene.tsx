// Draws the boxes and edges that are in view.
import { formatTime } from '../../format.js';
import { type Bounds, type Edge, type Layout, overlap } from '../../layout/geometry.js';
import { labelOf } from '../../layout/labels.js';
import type { Box } from '../../model/description.js';
import type { Session } from '../../state/session.js';
import type { View } from './camera.js';
import { familyOf } from './families.js';

/** Where a graph has thousands of unrouted edges in one place, more would show nothing more. */
const mostUnrouted = 200;

function Edges({ edges, look }: { edges: Edge[]; look: string }) {
  return (
    <g class={`edges ${look}`}>
      <path class="line" d={edges.map(({ line }) => line).join('')} />
      <path class="arrow" d={edges.map(({ arrow }) => arrow).join('')} />
    </g>
  );
}

interface BoxProps {
  box: Box;
  label: ReturnType<typeof labelOf>;
  index: number;
  bounds: Bounds;
  isSelected: boolean;
  showsText: boolean;
  milliseconds: number | undefined;
}

function BoxShape({ box, label, index, bounds, isSelected, showsText, milliseconds }: BoxProps) {
  const [width, height] = [bounds.right - bounds.left, bounds.bottom - bounds.top];
  const { title, detail } = label;
  const isNode = box.kind === 'node';
  return (
    <g
      class={`box ${familyOf(box)}${isSelected ? ' selected' : ''}`}
      transform={`translate(${bounds.left} ${bounds.top})`}
      data-box={index}
    >
      <rect width={width} height={height} rx={isNode ? 8 : height / 2} />
      {showsText && (
        <>
          <text class="title" x={width / 2} y="19">
            {title}
          </text>
          <text class="detail" x={width / 2} y="34">
            {detail}
          </text>
          {milliseconds !== undefined && (
            <g class="time" transform={`translate(${width - 8} -1)`}>
              <rect x="-24" y="-7.5" width="48" height="15" rx="7.5" />
              <text y="3.5">{formatTime(milliseconds)}</text>
            </g>
          )}
        </>
      )}
    </g>
  );
}

export function Scene({ session, layout, view }: { session: Session; layout: Layout; view: View }) {
  const { explorer, runs } = session;
  const selection = explorer.selection.value;
  const scope = explorer.scopeIndex.value;
  const times = runs.nodeTimes.value;
  const edges = layout.edges.filter((edge) => overlap(edge, view));
  return (
    <>
      <Edges look="unrouted" edges={edges.filter(({ isRouted }) => !isRouted).slice(0, mostUnrouted)} />
      <Edges look="routed" edges={edges.filter(({ isRouted }) => isRouted)} />
      <Edges look="selected" edges={edges.filter(({ from, to }) => from === selection || to === selection)} />
      {explorer.scope.value.boxes.flatMap((box, index) => {
        const bounds = layout.boxes[index] as Bounds;
        if (!overlap(bounds, view)) return [];
        return (
          <BoxShape
            key={index}
            {...{ box, index, bounds }}
            label={labelOf(box, (value) => runs.dimsOf(value, scope))}
            isSelected={index === selection}
            showsText={view.showsText}
            milliseconds={box.id === undefined ? undefined : times.get(box.id)}
          />
        );
      })}
    </>
  );
}
