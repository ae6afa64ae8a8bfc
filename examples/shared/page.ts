// What the pages have in common. Each has a <progress>, an <output> for its status and an <ol> for its results.
import type { LoadProgress } from 'tenrec';

const bar = document.querySelector('progress') as HTMLProgressElement;
const status = document.querySelector('output') as HTMLOutputElement;
const list = document.querySelector('ol') as HTMLOListElement;

export function showProgress({ loaded, total }: LoadProgress): void {
  if (total) bar.value = loaded / total;
  status.value = `Loading the model: ${Math.round(loaded / 1e6)} MB`;
}

export function showStatus(text: string, failed = false): void {
  bar.hidden = true;
  status.value = text;
  status.classList.toggle('failed', failed);
}

export function addRow(text: string): HTMLLIElement {
  return list.appendChild(Object.assign(document.createElement('li'), { textContent: text }));
}

/** Lists the five highest scores, which are at most 1. */
export function showBest(results: { text: string; score: number }[]): void {
  list.replaceChildren();
  for (const { text, score } of results.toSorted((a, b) => b.score - a.score).slice(0, 5)) {
    const row = addRow(text);
    row.style.setProperty('--score', `${100 * score}%`);
    row.append(Object.assign(document.createElement('data'), { value: score, textContent: score.toFixed(2) }));
  }
}

addEventListener('error', ({ error, message }) => showStatus(String(error ?? message), true));
addEventListener('unhandledrejection', ({ reason }) => showStatus(String(reason), true));
