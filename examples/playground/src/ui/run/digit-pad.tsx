import { useRef } from 'preact/hooks';
import { clamp } from '../../layout/geometry.js';
import { padSize, pathOf, type Stroke, sampleDigits } from '../../run/drawing.js';

interface Props {
  strokes: readonly Stroke[];
  onChange(strokes: readonly Stroke[]): void;
}

export function DigitPad({ strokes, onChange }: Props) {
  /** Events can come faster than renders, so the strokes of a pen that is down are kept here. */
  const pen = useRef<{ id: number; earlier: readonly Stroke[]; stroke: Stroke } | undefined>(undefined);

  function move({ pointerId, clientX, clientY, currentTarget }: PointerEvent) {
    if (pen.current?.id !== pointerId) return;
    const { left, top, width } = (currentTarget as Element).getBoundingClientRect();
    const onPad = (offset: number) => clamp(offset / width, 0, 1) * padSize;
    pen.current.stroke = [...pen.current.stroke, { x: onPad(clientX - left), y: onPad(clientY - top) }];
    onChange([...pen.current.earlier, pen.current.stroke]);
  }

  function press(event: PointerEvent) {
    if (!event.isPrimary || event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    pen.current = { id: event.pointerId, earlier: sampleDigits.includes(strokes) ? [] : strokes, stroke: [] };
    move(event);
  }

  function lift() {
    pen.current = undefined;
  }

  return (
    <div class="digit-pad">
      <svg
        viewBox={`0 0 ${padSize} ${padSize}`}
        role="img"
        aria-label="Drawing pad"
        onPointerDown={press}
        onPointerMove={move}
        onLostPointerCapture={lift}
      >
        <path d={pathOf(strokes)} />
      </svg>
      <fieldset>
        <legend class="hint">Draw, or pick a digit</legend>
        {[1, 2, 3, 4, 5, 6, 7, 8, 9, 0].map((digit) => (
          <button
            key={digit}
            type="button"
            aria-label={`Write ${digit}`}
            onClick={() => onChange(sampleDigits[digit] ?? [])}
          >
            {digit}
          </button>
        ))}
        <button type="button" class="clear" onClick={() => onChange([])}>
          Clear
        </button>
      </fieldset>
    </div>
  );
}
