// @ts-check
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms, outputOf, ScriptError } from '../../scripts/lib/commands.js';
import { chromiumPath, openChromium } from '../../tests/support/browser.js';
import { startServer } from '../../tests/support/server.js';
import { freshPages } from '../start/fresh.js';
import { imports, jobRoutes } from './job-routes.js';

/** @import { Host } from '../types.js' */

// A new profile would spend the first minute on updates and downloads. The page needs only the loopback address.
const firefoxPreferences = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.aboutwelcome.enabled': false,
  'termsofuse.bypassNotification': true,
  'dom.max_script_run_time': 0,
};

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
  const path = process.env.TENREC_FIREFOX || findPrograms('firefox', 'firefox-esr')[0];
  if (!path) throw new ScriptError('Firefox is not on PATH. Install it, or set TENREC_FIREFOX to its path.');
  return {
    name: nameWithVersion('Firefox', path),
    async run(job, report) {
      const { routes, offer, ended } = jobRoutes(job, report);
      const server = await startServer({ isolated: true, routes });
      const profile = mkdtempSync(join(tmpdir(), 'tenrec-firefox-'));
      const preferences = Object.entries(firefoxPreferences).map(([name, value]) => `user_pref("${name}", ${value});`);
      writeFileSync(join(profile, 'user.js'), preferences.join('\n'));
      const firefox = spawn(path, ['--headless', '--no-remote', '--profile', profile, offer(server)], {
        stdio: 'ignore',
      });
      const exited = once(firefox, 'exit');
      try {
        await Promise.race([ended, exited.then(() => Promise.reject(new ScriptError('Firefox stopped early.')))]);
      } finally {
        firefox.kill();
        await Promise.allSettled([exited]);
        server.close();
        rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
      }
    },
  };
}
