import { signal } from '@preact/signals';
import { type Selection, select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity } from 'd3-zoom';
import { type Bounds, centreOf, clamp, type Point } from '../../layout/geometry.js';

const scales: [number, number] = [0.08, 2.5];
/** Below this, the boxes' text is too small to read. */
const legibleScale = 0.7;
/** Leaves room for the toolbars, in pixels of the screen. */
const margin = { x: 24, y: 64 };
/** What is drawn changes only after panning this far, in pixels of the screen. */
const tile = 256;

export interface View extends Bounds {
  showsText: boolean;
}

/** Pans and zooms the graph, by pointer, touch and wheel, and when told to. */
export class Camera {
  /** The part of the graph to draw, which is a little more than is in view. */
  readonly view = signal<View | undefined>(undefined);
  readonly #frame: Selection<HTMLElement, unknown, null, undefined>;
  readonly #bounds: Bounds;
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent(scales).clickDistance(4);
  #transform = zoomIdentity;
  #width: number;

  constructor(frame: HTMLElement, scene: SVGGElement, bounds: Bounds) {
    this.#frame = select(frame);
    this.#bounds = bounds;
    this.#width = frame.clientWidth;
    this.#zoom
      // A pinch on a trackpad comes as the wheel with Ctrl.
      .filter((event) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
      .wheelDelta(({ deltaY }) => -Math.sign(deltaY) * Math.min(Math.abs(deltaY) / 60, 0.3))
      .constrain((transform) => {
        const { left, top, right, bottom } = this.#bounds;
        const { x, y, k } = transform;
        const within = (offset: number, start: number, end: number, size: number) =>
          clamp(offset, margin.y - end * k, size - margin.y - start * k);
        const [width, height] = this.#size;
        return zoomIdentity.translate(within(x, left, right, width), within(y, top, bottom, height)).scale(k);
      })
      .on('zoom', ({ transform }: D3ZoomEvent<HTMLElement, unknown>) => {
        this.#transform = transform;
        scene.setAttribute('transform', transform.toString());
        this.#updateView();
      });
    this.#frame.call(this.#zoom).on('wheel.pan', (event: WheelEvent) => this.#scroll(event), { passive: false });
  }

  panBy(x: number, y: number): void {
    this.#zoom.translateBy(this.#frame, -x / this.#transform.k, -y / this.#transform.k);
  }

  zoomBy(factor: number): void {
    this.#zoom.scaleBy(this.#frame, factor);
  }

  /** After the frame has changed its width, what was in the middle stays there. */
  adaptToFrame(): void {
    const [width] = this.#size;
    this.panBy((this.#width - width) / 2, 0);
    this.#width = width;
  }

  /** Shows as much of the graph as the least scale allows, around what is in view. */
  fit(): void {
    const scale = Math.max(this.#fittingScale, scales[0]);
    const [width, height] = this.#size;
    const [x, y] = this.#transform.invert([width / 2, height / 2]);
    const { left, top, right, bottom } = this.#bounds;
    function centre(current: number, start: number, end: number, room: number): number {
      const half = Math.min(room / scale, end - start) / 2;
      return clamp(current, start + half, end - half);
    }
    this.#centre(
      { x: centre(x, left, right, width - 2 * margin.x), y: centre(y, top, bottom, height - 2 * margin.y) },
      scale,
    );
  }

  /** Shows the whole graph if that is legible, and else its top, at the given box. */
  showStart(first: Bounds): void {
    const scale = 0.9;
    const y = first.top + (this.#size[1] / 2 - margin.y - 8) / scale;
    if (this.#fittingScale >= legibleScale) this.fit();
    else this.#centre({ x: centreOf(first).x, y }, scale);
  }

  /** Moves no further than it must for a box that is near, and centres one that is far. */
  reveal(box: Bounds): void {
    const [width, height] = this.#size;
    const [left, top] = this.#transform.apply([box.left, box.top]);
    const [right, bottom] = this.#transform.apply([box.right, box.bottom]);
    const x = Math.min(left - margin.x, 0) + Math.max(right + margin.x - width, 0);
    const y = Math.min(top - margin.y, 0) + Math.max(bottom + margin.y - height, 0);
    const { k } = this.#transform;
    if (k < legibleScale / 2) this.#centre(centreOf(box), 1);
    else if (Math.abs(x) > width / 4 || Math.abs(y) > height / 4) this.#centre(centreOf(box), k);
    else this.panBy(x, y);
  }

  get #size(): [width: number, height: number] {
    const { clientWidth, clientHeight } = this.#frame.node() as HTMLElement;
    return [clientWidth, clientHeight];
  }

  get #fittingScale(): number {
    const [width, height] = this.#size;
    const { left, top, right, bottom } = this.#bounds;
    return Math.min((width - 2 * margin.x) / (right - left), (height - 2 * margin.y) / (bottom - top), 1);
  }

  #centre({ x, y }: Point, scale: number): void {
    const [width, height] = this.#size;
    this.#zoom.transform(
      this.#frame,
      zoomIdentity
        .translate(width / 2, height / 2)
        .scale(scale)
        .translate(-x, -y),
    );
  }

  #scroll(event: WheelEvent): void {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 24;
    if (!event.ctrlKey && !event.metaKey) this.panBy(event.deltaX * unit, event.deltaY * unit);
  }

  #updateView(): void {
    const step = tile / 2 ** Math.ceil(Math.log2(this.#transform.k));
    const [left, top] = this.#transform.invert([0, 0]).map((edge) => Math.floor(edge / step) * step);
    const [right, bottom] = this.#transform.invert(this.#size).map((edge) => Math.ceil(edge / step) * step);
    const view = { left, top, right, bottom, showsText: this.#transform.k > 0.3 } as View;
    if (JSON.stringify(view) !== JSON.stringify(this.view.peek())) this.view.value = view;
  }
}
