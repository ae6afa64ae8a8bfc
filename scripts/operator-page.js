// Usage: npm run docs:operators [-- --check]
// Writes docs/operators.md and the lists of docs/formats.md from the tables or, with --check, fails if either is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage, wasmFolder } from './lib/build.js';
import { main, outputOf, run, ScriptError, setupOutput } from './lib/commands.js';
import { root } from './lib/paths.js';
import { wasmToolchain } from './lib/toolchain.js';

/** @typedef {Record<string, Record<string, number>>} Groups The first version of each operator, by its domain or kind. */

async function readTables() {
  await buildPackage();
  run('ninja', ['--quiet', 'list-importers'], { env: await wasmToolchain(), cwd: wasmFolder, stdio: setupOutput });
  const [newestOpset, ...lines] = outputOf(process.execPath, [join(wasmFolder, 'list-importers.cjs')]).split('\n');
  if (!newestOpset) throw new ScriptError('list-importers printed nothing.');

  /** @type {Record<string, Groups>} */
  const tables = {};
  for (const line of lines) {
    const [table = '', group = '', name = '', since] = line.split(' ');
    tables[table] ??= {};
    tables[table][group] ??= {};
    tables[table][group][name] = Math.min(Number(since), tables[table][group][name] ?? Infinity);
  }
  return { newestOpset, tables };
}

/** @param {Record<string, number>} operators */
const namesOf = (operators) => Object.keys(operators).sort(new Intl.Collator('en').compare);

/**
 * @param {string} domain
 * @param {Record<string, number>} operators
 */
function section(domain, operators) {
  const rows = namesOf(operators).map((name) => `| ${name} | ${operators[name]} |\n`);
  return `\n## ${domain}\n\n| Operator | From opset |\n|---|---|\n${rows.join('')}`;
}

/**
 * @param {string} newestOpset
 * @param {Groups} domains
 */
function operatorPage(newestOpset, domains) {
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

/**
 * Fills in what lies between the page's markers for each table.
 * @param {Record<string, Groups>} tables
 */
function formatsPage(tables) {
  const page = readFileSync(join(root, 'docs/formats.md'), 'utf8');
  return page.replace(/(<!-- (\w+):start -->).*?(?=<!-- \2:end -->)/gs, (_, marker, table) => {
    const rows = Object.entries(tables[table] ?? {}).map(([group, operators]) => {
      const names = namesOf(operators).map((name) => `\`${name}\``);
      return `| ${group} | ${names.join(', ')} |\n`;
    });
    return `${marker}\n\n| ${table === 'ort' ? 'Domain' : 'Kind'} | Operators |\n|---|---|\n${rows.sort().join('')}\n`;
  });
}

await main(async () => {
  const { newestOpset, tables } = await readTables();
  const pages = {
    'docs/operators.md': operatorPage(newestOpset, tables.onnx ?? {}),
    'docs/formats.md': formatsPage(tables),
  };
  for (const [name, text] of Object.entries(pages)) {
    const file = join(root, name);
    if (!process.argv.includes('--check')) writeFileSync(file, text);
    else if (!existsSync(file) || readFileSync(file, 'utf8') !== text)
      throw new ScriptError(`${name} is stale. Run npm run docs:operators.`);
  }
});
