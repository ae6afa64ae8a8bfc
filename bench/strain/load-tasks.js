// @ts-check
// A load's longest task in Chromium, and what giving way costs. Each trial has a new page, on which nothing is compiled.
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openChromium } from '../../tests/support/browser.js';
import { formatTime } from '../format.js';
import { median } from '../statistics.js';

const rounds = 7;

/**
 * Runs on the page.
 * @param {{ url: string, givesWay: boolean, helper: string }} trial
 */
async function loadOnPage({ url, givesWay, helper }) {
  const [{ compileEngine, load, loadSync }, { longestWait }] = await Promise.all([import('tenrec'), import(helper)]);
  const [module, bytes] = [await compileEngine(), await (await fetch(url)).arrayBuffer()];
  const start = performance.now();
  const [task] = await longestWait(async () => (givesWay ? load : loadSync)(bytes, { module }));
  return { task, total: performance.now() - start };
}

/** @param {string} file */
export async function measureLoadTasks(file) {
  const { page: first, origin, mount, close } = await openChromium({ isolated: true });
  const browser = /** @type {import('playwright-core').Browser} */ (first.context().browser());
  const url = `${mount(dirname(file))}/${basename(file)}`;
  /** @param {boolean} givesWay */
  async function trial(givesWay) {
    const page = await browser.newPage();
    await page.goto(origin);
    await sleep(400);
    return page.evaluate(loadOnPage, { url, givesWay, helper: '/bench/start/trials.js' }).finally(() => page.close());
  }
  try {
    const pairs = [];
    while (pairs.length < rounds) pairs.push({ sliced: await trial(true), whole: await trial(false) });
    const tasks = pairs.map(({ sliced }) => sliced.task);
    const [sliced, whole] = [pairs.map(({ sliced }) => sliced.total), pairs.map(({ whole }) => whole.total)].map(
      median,
    );
    return `longest task ${formatTime(median(tasks))} ms (at worst ${formatTime(Math.max(...tasks))}); load ${formatTime(sliced ?? 0)} ms, loadSync ${formatTime(whole ?? 0)} ms`;
  } finally {
    await close();
  }
}
