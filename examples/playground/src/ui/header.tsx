import { useState } from 'preact/hooks';
import logo from '../logo.svg';
import type { Playground } from '../state/playground.js';
import { FileButton } from './file-button.js';
import { Icon } from './icon.js';

export function Header({ playground }: { playground: Playground }) {
  const [url, setUrl] = useState('');
  const [showsUrl, setShowsUrl] = useState(false);
  function submit(event: Event) {
    event.preventDefault();
    playground.openUrl(url.trim());
  }
  return (
    <header class="header">
      <h1>
        <img src={logo} alt="" width="26" height="26" />
        Tenrec <span>playground</span>
      </h1>
      <p>Drop a model anywhere. It stays on this device.</p>
      <button type="button" class="url-toggle" aria-expanded={showsUrl} onClick={() => setShowsUrl(!showsUrl)}>
        URL
      </button>
      <form onSubmit={submit}>
        <input
          type="text"
          inputMode="url"
          required
          aria-label="Model URL"
          placeholder="https://…/model.onnx"
          autocapitalize="off"
          spellcheck={false}
          value={url}
          onInput={({ currentTarget }) => setUrl(currentTarget.value)}
        />
        <button type="submit">Load</button>
      </form>
      <FileButton class="button primary" multiple onFiles={(files) => playground.openFiles(files)}>
        <Icon name="open" />
        <span>
          Open <span class="wide">a model</span>
        </span>
      </FileButton>
    </header>
  );
}
