import { host } from '../base/host.js';
import './editor-fallback.js';
import { script } from './embedded-web-generator.js';
import './for-pages.js';

if (host.workerScripts) host.generatorScript = script;

export * from '../generate/index.js';
