// @ts-check
import { formatRatio, formatTime } from '../format.js';

/** @import { Adapter, GpuToken, TokenCost } from '../types.js' */

/**
 * Its ratio is Tenrec's figure over the peer's.
 * @param {string} title
 * @param {(cost: TokenCost) => number} read
 * @param {(value: number) => string} format
 * @returns {{ title: string, describe(token: GpuToken): [string, string] }}
 */
const figure = (title, read, format) => ({
  title,
  describe: ({ tenrec, peer }) => [
    formatRatio(read(tenrec) / read(peer)),
    [tenrec, peer].map(read).map(format).join(' / '),
  ],
});

const onAnyAdapter = [
  figure('Dispatches', ({ calls }) => calls.dispatches, String),
  figure('Readbacks', ({ calls }) => calls.readbacks, String),
  figure('New bind groups', ({ calls }) => calls.bindGroups, String),
  figure('Planning and encoding, ms', ({ script }) => script, formatTime),
];

const speed = figure('Tokens a second', ({ whole }) => 1000 / whole, formatTime);

/** @param {Adapter | undefined} adapter */
export const tokenFiguresFor = (adapter) => (adapter?.isHardware ? [...onAnyAdapter, speed] : onAnyAdapter);
