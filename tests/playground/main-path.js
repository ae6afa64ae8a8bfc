// Runs in the playground's page, for browsers that have no driver here, and posts what it saw.
const all = (selector) => [...document.querySelectorAll(selector)];
const textOf = (selector) => document.querySelector(selector)?.textContent.trim();

async function until(find) {
  for (const end = Date.now() + 50_000; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 50))) {
    const found = find();
    if (found) return found;
  }
  throw new Error(`Gave up on ${find}. The page says: ${document.body.textContent}`);
}

async function click(name) {
  const isNamed = (control) => (control.getAttribute('aria-label') ?? control.textContent.trim()) === name;
  (await until(() => all('button, label').find(isNamed))).click();
}

async function topClassFor(input) {
  await until(() => textOf('.result:not(.stale) .inputs-line')?.includes(input));
  return textOf('[aria-label="Top classes"] .label span');
}

async function openColourModel() {
  const canvas = Object.assign(document.createElement('canvas'), { width: 96, height: 64 });
  Object.assign(canvas.getContext('2d'), { fillStyle: '#00f' }).fillRect(0, 0, 96, 64);
  const transfer = new DataTransfer();
  transfer.items.add(new File([await (await fetch('/colour.onnx')).blob()], 'colour.onnx'));
  transfer.items.add(new File([await new Promise((resolve) => canvas.toBlob(resolve))], 'blue.png'));
  transfer.items.add(new File(['red\ngreen\nblue'], 'labels.txt'));
  const chooser = document.querySelector('.header [type=file]');
  chooser.files = transfer.files;
  chooser.dispatchEvent(new Event('change'));
}

async function walk() {
  const seen = { firstDigit: await topClassFor('the drawing') };
  await click('Write 7');
  await until(() => textOf('[aria-label="Top classes"] .label span') !== seen.firstDigit);
  seen.nextDigit = await topClassFor('the drawing');
  await until(() => textOf('output').includes('a run'));
  await click('Shrink');
  await click('Shrink the model');
  seen.shrinkError = Number.parseFloat(await until(() => textOf('[aria-label="Error of probabilities"] dd')));

  await openColourModel();
  seen.colour = await topClassFor('blue.png');
  seen.innerShape = await until(
    () =>
      all('[data-box]')
        .find((box) => /^Mul\[\d/.test(box.textContent))
        ?.querySelector('.detail').textContent,
  );
  await click('Table');
  seen.means = await until(() => all('td').length === 3 && all('td').map((cell) => Math.round(cell.textContent)));
  await click('Enlarge negative');
  seen.enlarged = (await until(() => document.querySelector('dialog[open]'))).querySelectorAll('canvas').length;
  return seen;
}

const report = await walk().catch((error) => ({ error: String(error) }));
await fetch('/report', { method: 'POST', body: JSON.stringify(report) });
