// @ts-check
import { faultsOf, meanOf, timeFigures } from '../gpu/figures.js';

/** @import { Cell } from '../gpu/figures.js' */
/** @import { Backend, Contest } from '../types.js' */

/** @type {Record<Backend, string>} */
export const backendNames = { cpu: 'CPU', webgpu: 'WebGPU' };

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Cell | undefined} figure */
function figureCell(figure) {
  const [headline, detail] = figure ?? [''];
  return element('td', element('b', headline), detail ? ` (${detail})` : '');
}

/** @param {Contest} contest */
function contestRow(contest) {
  const { model, backend, placement } = contest;
  const faults = faultsOf(contest);
  const outputs = element('td', faults.join('\n') || 'Both right');
  outputs.classList.toggle('fault', faults.length > 0);
  return element(
    'tr',
    element('th', model),
    element('td', backendNames[backend]),
    ...timeFigures.map(({ describe }) => figureCell(describe(contest))),
    element('td', backend === 'webgpu' && placement ? `${placement.gpu} of ${placement.gpu + placement.cpu}` : ''),
    outputs,
  );
}

/**
 * @param {HTMLTableElement} table
 * @param {Contest[]} contests
 */
export function fillTable(table, contests) {
  const titles = [
    'Model',
    'Back end',
    ...timeFigures.map(({ title }) => title),
    "Tenrec's steps on the GPU",
    'Outputs',
  ];
  const means = Object.entries(backendNames).flatMap(([backend, name]) => {
    const own = contests.filter((contest) => contest.backend === backend);
    const cells = timeFigures.map((figure) => figureCell(meanOf(figure, own)));
    return own.length > 1 ? element('tr', element('th', 'Geometric mean'), element('td', name), ...cells) : [];
  });
  table.replaceChildren(
    element('thead', element('tr', ...titles.map((title) => element('th', title)))),
    element('tbody', ...contests.map(contestRow)),
    element('tfoot', ...means),
  );
}
