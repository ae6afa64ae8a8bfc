import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './controls.js';

interface Props {
  label: string;
  title: ComponentChildren;
  onClose(): void;
  children: ComponentChildren;
}

/** Covers the page for as long as it is rendered. Its keys don't reach what it covers. */
export function Dialog({ label, title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={label} onClose={onClose} onKeyDown={(event) => event.stopPropagation()}>
      <header>
        {title}
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}
