// Gathers what some modules declare, by way of API Extractor.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ScriptError } from './commands.js';
import { root } from './paths.js';

/**
 * The exports of the modules, with every type that they reach, sorted and without comments or private members.
 * @param {string} folder Holds the declaration files, and takes scratch files.
 * @param {[name: string, file: string][]} modules Each is listed under its name. The files are relative to the folder.
 */
export async function reachableDeclarations(folder, modules) {
  // A fresh clone loads this file before it has installed its dependencies.
  const { Extractor, ExtractorConfig } = await import('@microsoft/api-extractor');
  const entry = join(folder, 'entry-points.d.ts');
  const lines = modules.map(([name, file]) => `import * as ${name} from '${file}';\nexport { ${name} };\n`);
  writeFileSync(entry, lines.join(''));

  const { target, module, lib } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8')).compilerOptions;
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: entry,
      compiler: {
        overrideTsconfig: { compilerOptions: { target, module, lib, types: [], strict: true }, files: [entry] },
      },
      newlineKind: 'lf',
      apiReport: {
        enabled: true,
        reportFileName: 'report',
        reportFolder: folder,
        reportTempFolder: folder,
        includeForgottenExports: true,
      },
    },
  });
  const messageCallback = (/** @type {{ logLevel: string, handled: boolean }} */ message) => {
    message.handled = message.logLevel !== 'error';
  };
  if (!Extractor.invoke(config, { localBuild: true, messageCallback }).succeeded) {
    throw new ScriptError('API Extractor could not read the declarations.');
  }
  const [, code = ''] = /```ts\n(.*)```/s.exec(readFileSync(join(folder, 'report.api.md'), 'utf8')) ?? [];
  return code.replace(/^ *\/\/.*\n/gm, '');
}
