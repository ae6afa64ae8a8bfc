import * as scripts from './embedded-web-workers.js';
import { copiedEngine, useEmbeddedFiles } from './fallback.js';

if (!copiedEngine()) useEmbeddedFiles(scripts, () => import('./embedded-web-gpu.js'));
