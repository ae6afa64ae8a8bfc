// Opens a page in Firefox, which has no driver here, so the page must report to its server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '../../scripts/lib/commands.js';

/** The browser that TENREC_FIREFOX names, else one on PATH, else undefined. */
export const firefoxPath = process.env.TENREC_FIREFOX || findPrograms('firefox', 'firefox-esr')[0];

export const needsFirefox = { skip: !firefoxPath && 'Firefox is not on PATH, and TENREC_FIREFOX is not set' };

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

/** Returns `{ exited, close }`. */
export function openFirefox(url) {
  const profile = mkdtempSync(join(tmpdir(), 'tenrec-firefox-'));
  const preferences = Object.entries(firefoxPreferences).map(([name, value]) => `user_pref("${name}", ${value});`);
  writeFileSync(join(profile, 'user.js'), preferences.join('\n'));
  const firefox = spawn(firefoxPath, ['--headless', '--no-remote', '--profile', profile, url], { stdio: 'ignore' });
  const exited = once(firefox, 'exit');
  async function close() {
    firefox.kill();
    await Promise.allSettled([exited]);
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
  return { exited, close };
}
