// Usage: npm run docs:operators [-- --check]
// Writes docs/operators.md from the importer table or, with --check, fails if the page is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage, wasmFolder } from './lib/build.js';
import { main, outputOf, run, ScriptError, setupOutput } from './lib/commands.js';
import { root } from './lib/paths.js';
import { wasmToolchain } from './lib/toolchain.js';

const pageFile = join(root, 'docs/operators.md');

async function readImporterTable() {
  await buildPackage();
  run('ninja', ['--quiet', 'list-importers'], { env: await wasmToolchain(), cwd: wasmFolder, stdio: setupOutput });
  const [newestOpset, ...lines] = outputOf(process.execPath, [join(wasmFolder, 'list-importers.cjs')]).split('\n');
  if (!newestOpset) throw new ScriptError('list-importers printed nothing.');

  /** @type {Record<string, Record<string, number>>} The first version of each operator, by domain. */
  const domains = {};
  for (const line of lines) {
    const [domain = '', name = '', since] = line.split(' ');
    domains[domain] ??= {};
    domains[domain][name] = Math.min(Number(since), domains[domain][name] ?? Infinity);
  }
  return { newestOpset, domains };
}

/**
 * @param {string} domain
 * @param {Record<string, number>} operators
 */
function section(domain, operators) {
  const rows = Object.keys(operators)
    .sort(new Intl.Collator('en').compare)
    .map((name) => `| ${name} | ${operators[name]} |\n`);
  return `\n## ${domain}\n\n| Operator | From opset |\n|---|---|\n${rows.join('')}`;
}

/** @param {Awaited<ReturnType<typeof readImporterTable>>} table */
function page({ newestOpset, domains }) {
  const sections = Object.keys(domains)
    .sort()
    .map((domain) => section(domain, domains[domain] ?? {}));
  return `# Operators

<!-- Generated from src/onnx/import/operators by \`npm run docs:operators\`. -->

Tenrec runs each operator below in the opset given and in all later ones. The importers were written against opset
${newestOpset} of \`ai.onnx\`; a model with a newer opset loads too, and its operators mean what they meant in ${newestOpset}.
An operator that isn't listed, or an attribute that Tenrec doesn't know, fails the load with an \`unsupported\` error that
names it. Affine, Crop, DynamicSlice, ImageScaler, ParametricSoftplus, Scale and ScaledTanh end with opset 9.

That is every CPU operator of onnxruntime-web but the few that [peer-kernels.test.js](../tests/onnx/peer-kernels.test.js)
leaves out, with the reasons.

\`npm run conformance\` runs ONNX's own test cases. [left-out.js](../tests/conformance/left-out.js) lists those that it
leaves out, with the reasons.
${sections.join('')}`;
}

await main(async () => {
  const text = page(await readImporterTable());
  if (!process.argv.includes('--check')) return writeFileSync(pageFile, text);
  if (!existsSync(pageFile) || readFileSync(pageFile, 'utf8') !== text) {
    throw new ScriptError('docs/operators.md is stale. Run npm run docs:operators.');
  }
});
