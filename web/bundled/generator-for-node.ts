import { host } from '../base/host.js';
import { script } from './embedded-node-generator.js';
import { copiedEngine } from './fallback.js';

if (!copiedEngine()?.startsWith('file:')) host.generatorScript = script;
