import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Part } from '../../run/summary.js';
import type { Outcome } from '../../state/runner.js';
import { drawInput, drawPicture, type Picture, type PictureName } from '../../views/pictures.js';

function Figure({ image, caption, onClick }: Picture & { onClick?(): void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext('2d')?.putImageData(image, 0, 0), [image]);
  return (
    <figure class="picture">
      <canvas
        ref={canvas}
        role="img"
        aria-label={caption}
        width={image.width}
        height={image.height}
        onClick={onClick}
      />
      <figcaption class="hint">{caption}</figcaption>
    </figure>
  );
}

export function PictureView({
  part,
  name,
  item,
  onClick,
}: {
  part: Part;
  name: PictureName;
  item: number;
  onClick?(): void;
}) {
  const picture = useMemo(() => drawPicture(part, name, item), [part, name, item]);
  return <Figure {...picture} onClick={onClick} />;
}

export function InputPicture({ outcome, item }: { outcome: Outcome; item: number }) {
  const picture = useMemo(() => drawInput(outcome.setup, outcome.feeds, item), [outcome, item]);
  return picture ? <Figure {...picture} /> : null;
}
