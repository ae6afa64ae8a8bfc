import * as scripts from './embedded-node-workers.js';
import { copiedEngine, useEmbeddedFiles } from './fallback.js';

// In a server component, Next.js gives the path under which a browser would find the file.
if (!copiedEngine()?.startsWith('file:')) useEmbeddedFiles(scripts, () => import('./embedded-node-gpu.js'));
