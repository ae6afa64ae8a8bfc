import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';

const AsyncFunction = (async () => {}).constructor;

test('the code in docs/graphs.md runs, and gives what its comments say', async () => {
  const root = new URL('../../', import.meta.url);
  const page = readFileSync(new URL('docs/graphs.md', root), 'utf8');
  const code = Array.from(page.matchAll(/^```js\n(.*?)^```/gms), ([, block]) => block)
    .join('\n')
    .replace(/^import .*/gm, '')
    .replaceAll("'models/", `'${root}models/`)
    .replace(/^(.*); \/\/ => (.*)/gm, 'check($1, $2);');
  let checks = 0;
  const check = (actual, expected) => {
    checks++;
    assert.deepEqual(actual, expected);
  };
  await new AsyncFunction('tensor', 'Graph', 'check', code)(tensor, Graph, check);
  assert.equal(checks, page.split('// =>').length - 1);
});
