import { addRow, showProgress, showStatus } from '../shared/page.js';
import { loadChat } from './chat.js';

const form = document.querySelector('form') as HTMLFormElement;
const input = form.querySelector('input') as HTMLInputElement;
const [send, stop] = form.querySelectorAll('button');

const reply = await loadChat(showProgress);

function setBusy(isBusy: boolean) {
  send.disabled = isBusy;
  stop.disabled = !isBusy;
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const message = input.value;
  input.value = '';
  addRow(message);
  const answer = addRow('…');

  const controller = new AbortController();
  stop.onclick = () => controller.abort();
  setBusy(true);
  const start = performance.now();
  let count = 0;
  try {
    for await (const text of reply(message, controller.signal)) {
      answer.textContent = text;
      showStatus(`${++count} tokens in ${((performance.now() - start) / 1000).toFixed(1)} s`);
      form.scrollIntoView({ block: 'nearest' });
    }
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    setBusy(false);
  }
});

setBusy(false);
showStatus('Ready');
input.focus();
