// Usage: node main.js TASK PATHS_AS_JSON
import { readFile } from 'node:fs/promises';
import { tasks } from './tasks.js';

const [task, paths] = process.argv.slice(2);
const read = async (path) => new Uint8Array(await readFile(path)).buffer;
console.log(JSON.stringify(await tasks[task](JSON.parse(paths), read)));
