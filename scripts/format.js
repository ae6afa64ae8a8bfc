// Usage: npm run format [-- step ...]
import { main, runSteps } from './lib/commands.js';
import { installDependencies } from './lib/dependencies.js';
import { biome, clangFormat, pythonTool } from './lib/source-tools.js';

const steps = {
  'clang-format': () => clangFormat('-i'),
  biome: () => biome('check', '--write', '--linter-enabled=false'),
  ruff: () => pythonTool('ruff', 'format'),
};

await main(() => {
  installDependencies();
  return runSteps(steps, process.argv.slice(2));
});
