// @ts-check
import { outputOf, ScriptError } from '../../scripts/lib/commands.js';
import { chromiumPath, openChromium } from '../../tests/support/browser.js';
import { firefoxPath, openFirefox } from '../../tests/support/firefox.js';
import { startServer } from '../../tests/support/server.js';
import { freshPages } from '../start/fresh.js';
import { imports, jobRoutes } from './job-routes.js';

/** @import { Host } from '../types.js' */

/**
 * @param {string} browser
 * @param {string} path
 */
const nameWithVersion = (browser, path) => `${browser} ${/\d+/.exec(outputOf(path, ['--version']))}`;

/** @returns {Host} */
export function chromiumHost() {
  if (!chromiumPath) throw new ScriptError('Chromium is not on PATH. Install it, or set TENREC_CHROMIUM to its path.');
  return {
    name: nameWithVersion('Chromium', chromiumPath),
    openFresh: () => freshPages(imports),
    async run(job, report) {
      const { routes, offer, ended } = jobRoutes(job, report);
      const browser = await openChromium({ isolated: true, routes });
      try {
        const crashed = browser.page.waitForEvent('crash', { timeout: 0 }).then(() => {
          throw new ScriptError("Chromium's page crashed.");
        });
        await Promise.race([Promise.all([browser.page.goto(offer(browser), { waitUntil: 'commit' }), ended]), crashed]);
      } finally {
        await browser.close();
      }
    },
  };
}

/** @returns {Host} */
export function firefoxHost() {
  if (!firefoxPath) throw new ScriptError('Firefox is not on PATH. Install it, or set TENREC_FIREFOX to its path.');
  return {
    name: nameWithVersion('Firefox', firefoxPath),
    async run(job, report) {
      const { routes, offer, ended } = jobRoutes(job, report);
      const server = await startServer({ isolated: true, routes });
      const { exited, close } = openFirefox(offer(server));
      try {
        await Promise.race([ended, exited.then(() => Promise.reject(new ScriptError('Firefox stopped early.')))]);
      } finally {
        await close();
        server.close();
      }
    },
  };
}
