// @ts-check
// The figures of a contest, for the terminal, the report and the page alike.
import { formatRatio, formatTime } from '../format.js';
import { geometricMean } from '../statistics.js';

/** @import { Calls, Contest, Showing } from '../types.js' */
/** @typedef {[headline: string, detail?: string]} Cell */
/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {(contest: Contest) => Cell | undefined} describe
 * @property {(contest: Contest) => number} [ratioOf] NaN where an engine has no figure.
 */

export const engineNames = { tenrec: 'Tenrec', peer: 'onnxruntime-web' };

/** @param {number} ratio */
const isRatio = (ratio) => ratio > 0 && Number.isFinite(ratio);

/**
 * @param {string} title
 * @param {(showing: Showing) => number | undefined} read
 * @param {(value: number) => string} format
 * @param {(tenrec: number, peer: number) => number} divide
 * @returns {Required<Figure>}
 */
function ratioFigure(title, read, format, divide) {
  /** @param {Contest} contest */
  const ratioOf = ({ tenrec, peer }) => divide(read(tenrec) ?? Number.NaN, read(peer) ?? Number.NaN);
  return {
    title,
    ratioOf,
    describe(contest) {
      const both = [contest.tenrec, contest.peer].map(read).map((value) => (value === undefined ? '-' : format(value)));
      return [isRatio(ratioOf(contest)) ? formatRatio(ratioOf(contest)) : 'n/a', both.join(' / ')];
    },
  };
}

/** @type {(title: string, name: keyof Calls) => Figure} */
const countFigure = (title, name) =>
  ratioFigure(
    title,
    ({ calls }) => calls?.[name],
    String,
    (tenrec, peer) => tenrec / peer,
  );

/** @type {(title: string, name: 'firstResult' | 'warm') => Figure} */
const timeFigure = (title, name) =>
  ratioFigure(
    title,
    (showing) => showing[name],
    formatTime,
    (tenrec, peer) => peer / tenrec,
  );

/** @param {Showing} showing */
const made = ({ calls }) => (calls ? `${calls.buffers}, ${calls.bindGroups}, ${calls.pipelines}` : '-');

/**
 * Their ratios are Tenrec's count over the peer's.
 * @type {Figure[]}
 */
export const countFigures = [
  countFigure('Dispatches', 'dispatches'),
  countFigure('Readbacks', 'readbacks'),
  countFigure('Shaders', 'shaders'),
  {
    title: 'New buffers, bind groups, pipelines',
    describe: ({ tenrec, peer }) => [made(tenrec), `peer ${made(peer)}`],
  },
  {
    title: "Tenrec's steps on the CPU",
    describe: ({ placement }) => placement && [String(placement.cpu), `of ${placement.cpu + placement.gpu}`],
  },
];

/** Their ratios are Tenrec's speed-up. */
export const timeFigures = [timeFigure('First result, ms', 'firstResult'), timeFigure('Warm run, ms', 'warm')];

/**
 * The geometric mean of a figure's ratios, which says so if some model has none.
 * @param {Figure} figure
 * @param {Contest[]} contests
 * @returns {Cell | undefined}
 */
export function meanOf({ ratioOf }, contests) {
  const counted = contests.filter(({ isExtra }) => !isExtra);
  const ratios = ratioOf ? counted.map(ratioOf).filter(isRatio) : [];
  if (ratios.length === 0) return undefined;
  const mean = formatRatio(geometricMean(ratios));
  return ratios.length === counted.length ? [mean] : [mean, `${ratios.length} of ${counted.length} models`];
}

/** @param {Contest} contest */
export function faultsOf(contest) {
  const engines = /** @type {const} */ (['tenrec', 'peer']);
  return engines.flatMap((engine) => (contest[engine].fault ? `${engineNames[engine]}: ${contest[engine].fault}` : []));
}
