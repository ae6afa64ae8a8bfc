// Usage: npm run playground [-- --port 8080], or npm run playground:build
import { buildPackage } from './lib/build.js';
import { main, run } from './lib/commands.js';
import { dependencyProgram } from './lib/dependencies.js';

/** @param {string[]} args */
const vite = (...args) => run(dependencyProgram('vite'), args);

await main(async () => {
  const [command, ...options] = process.argv.slice(2);
  await buildPackage();
  vite('build', 'examples/playground', ...(command === 'build' ? options : ['--logLevel=warn']));
  if (command === 'serve') vite('preview', 'examples/playground', ...options);
});
