import { showBest, showProgress, showStatus } from '../shared/page.js';
import { articles } from './articles.js';
import { loadEncoder, similarity } from './encoder.js';

const input = document.querySelector('input') as HTMLInputElement;

const embed = await loadEncoder(showProgress);
const index = await Promise.all(articles.map(async (text) => ({ text, vector: await embed(text) })));

// A model's runs end in the order of their calls, so the last query's results are those that stay.
async function search() {
  const start = performance.now();
  const query = await embed(input.value);
  showBest(index.map(({ text, vector }) => ({ text, score: similarity(query, vector) })));
  showStatus(`Searched ${index.length} articles in ${Math.round(performance.now() - start)} ms`);
}

await search();
input.addEventListener('input', search);
input.disabled = false;
input.focus();
