import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../../scripts/lib/paths.js';

/** The folder in the cache that has these files of a repository. If one can't be fetched, skips the test `t` instead. */
export async function hubFolder(t, repository, files) {
  const folder = join(cacheFolder, 'repositories', repository);
  for (const file of files) {
    const path = join(folder, file);
    if (existsSync(path)) continue;
    const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${file}`).catch(() => undefined);
    if (!response?.ok) return t.skip(`${file} of ${repository} can't be fetched from the hub`);
    mkdirSync(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, response.body);
    renameSync(`${path}.part`, path);
  }
  return folder;
}
