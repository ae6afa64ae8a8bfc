// @ts-check
// Prints Dawn's adapter as JSON. It is a process of its own, since drivers are chosen once, from the environment.
import '../../tests/support/gpu.js';
import { findAdapter } from './adapter.js';

process.stdout.write(JSON.stringify((await findAdapter()) ?? null), () => process.exit());
