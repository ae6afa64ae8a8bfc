import { useEffect, useState } from 'preact/hooks';
import type { Playground } from '../state/playground.js';
import { Failure, IconButton, Progress } from './controls.js';
import { Header } from './header.js';
import { Workspace } from './workspace.js';

/** Makes the whole window take dropped files, and tells whether any are held over it. */
function useDrop(onFiles: (files: File[]) => void): boolean {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    function listen(type: 'dragenter' | 'dragleave' | 'dragover' | 'drop', act?: (files: FileList) => void) {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        act?.(event.dataTransfer.files);
      };
      addEventListener(type, listener, listening);
    }
    listen('dragenter', () => setDepth((depth) => depth + 1));
    listen('dragleave', () => setDepth((depth) => depth - 1));
    listen('dragover');
    listen('drop', (files) => {
      setDepth(0);
      onFiles([...files]);
    });
    return () => listening.abort();
  }, []);
  return depth > 0;
}

export function App({ playground }: { playground: Playground }) {
  const { opening } = playground;
  const session = playground.session.value;
  const isDropping = useDrop((files) => playground.dropFiles(files));
  const notes = session?.notes.value ?? [];
  const dismiss = () => playground.dismiss();
  return (
    <>
      <Header playground={playground} />
      <div class="notices">
        <Progress task={opening} />
        <Failure task={opening} title="The model could not be opened" />
        <div class="notes" role="note" aria-live="polite">
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </div>
        {(opening.failure.value !== undefined || notes.length > 0) && (
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        )}
      </div>
      {session && <Workspace key={session.id} session={session} onUse={dismiss} />}
      {!session && opening.wasCancelled.value && <p class="empty">Open a model to begin.</p>}
      {isDropping && (
        <div class="drop">
          <strong>Drop a model, a picture to run it on, or its labels</strong>
          Files stay on this device.
        </div>
      )}
    </>
  );
}
