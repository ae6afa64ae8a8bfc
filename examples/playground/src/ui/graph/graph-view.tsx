import { useSignal } from '@preact/signals';
import type { RefObject } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { labelOf } from '../../layout/labels.js';
import type { Session } from '../../state/session.js';
import { IconButton } from '../controls.js';
import { Camera } from './camera.js';
import { boxAfterKey, topmostBox } from './moves.js';
import { Scene } from './scene.js';

const zoomStep = 1.4;
const panStep = 120;

const cameraKeys = new Map<string, (camera: Camera) => void>([
  ['+', (camera) => camera.zoomBy(zoomStep)],
  ['=', (camera) => camera.zoomBy(zoomStep)],
  ['-', (camera) => camera.zoomBy(1 / zoomStep)],
  ['0', (camera) => camera.fit()],
  ['PageUp', (camera) => camera.panBy(0, -4 * panStep)],
  ['PageDown', (camera) => camera.panBy(0, 4 * panStep)],
  ['Shift+ArrowUp', (camera) => camera.panBy(0, -panStep)],
  ['Shift+ArrowDown', (camera) => camera.panBy(0, panStep)],
  ['Shift+ArrowLeft', (camera) => camera.panBy(-panStep, 0)],
  ['Shift+ArrowRight', (camera) => camera.panBy(panStep, 0)],
]);

export function GraphView({ session, frame }: { session: Session; frame: RefObject<HTMLDivElement | null> }) {
  const { explorer, runs } = session;
  const layout = explorer.layout.value;
  const { boxes } = explorer.scope.value;
  const selection = explorer.selection.value;
  const selected = boxes[selection ?? -1];
  const detail = selected && labelOf(selected, (value) => runs.dimsOf(value, explorer.scopeIndex.value)).detail;
  const scene = useRef<SVGGElement>(null);
  const current = useSignal<Camera | undefined>(undefined);
  const camera = current.value;
  const keysId = useId();

  useLayoutEffect(() => {
    if (!layout) return undefined;
    const element = frame.current as HTMLElement;
    const camera = new Camera(element, scene.current as SVGGElement, layout.bounds);
    camera.showStart(layout.boxes[topmostBox(layout)] ?? layout.bounds);
    current.value = camera;
    const observer = new ResizeObserver(follow);
    observer.observe(element);
    return () => {
      observer.disconnect();
      current.value = undefined;
    };
  }, [layout]);

  useLayoutEffect(follow, [selection]);

  function follow() {
    current.peek()?.adaptToFrame();
    const bounds = explorer.layout.peek()?.boxes[explorer.selection.peek() ?? -1];
    if (bounds) current.peek()?.reveal(bounds);
  }

  function press(event: KeyboardEvent) {
    if (!camera || !layout || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.shiftKey && event.key.startsWith('Arrow') ? `Shift+${event.key}` : event.key;
    const next = boxAfterKey(key, selection, boxes, layout);
    if (next !== undefined || key === 'Escape') explorer.selection.value = next;
    else if (cameraKeys.has(key)) cameraKeys.get(key)?.(camera);
    else return;
    event.preventDefault();
  }

  function click({ target }: MouseEvent) {
    const index = (target as Element).closest<SVGElement>('[data-box]')?.dataset.box;
    explorer.selection.value = index === undefined ? undefined : Number(index);
    frame.current?.focus();
  }

  const view = camera?.view.value;
  return (
    <>
      <div
        ref={frame}
        class="graph-frame"
        role="application"
        aria-label="Graph"
        aria-describedby={keysId}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes its own keys.
        tabIndex={0}
        onKeyDown={press}
        onClick={click}
      >
        <svg aria-hidden="true" class={view?.showsText ? undefined : 'distant'}>
          <g ref={scene}>{layout && view && <Scene {...{ session, layout, view }} />}</g>
        </svg>
      </div>
      <p id={keysId} class="keys">
        <span>
          <kbd>Arrows</kbd> move
        </span>{' '}
        <span>
          <kbd>Shift</kbd> <kbd>Arrows</kbd> pan
        </span>{' '}
        <span>
          <kbd>+</kbd> <kbd>−</kbd> zoom
        </span>{' '}
        <span>
          <kbd>0</kbd> fit
        </span>
      </p>
      <p class="unseen" aria-live="polite">
        {selected && `${selected.title}, ${selected.kind} ${selected.name}, ${detail}`}
      </p>
      <div class="zoom">
        <IconButton icon="plus" label="Zoom in" onClick={() => camera?.zoomBy(zoomStep)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => camera?.zoomBy(1 / zoomStep)} />
        <IconButton icon="fit" label="Fit the graph" onClick={() => camera?.fit()} />
      </div>
    </>
  );
}
