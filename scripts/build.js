import { buildPackage } from './lib/build.js';
import { main } from './lib/commands.js';

await main(buildPackage);
