import { openGpu } from './gpu/open.js';
import { serveOnGpu } from './gpu-service.js';
import { servePage } from './worker/serving.js';

servePage((post) => serveOnGpu(post, openGpu));
