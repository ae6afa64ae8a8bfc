import { openGpu } from './gpu/open.js';
import { serveModel } from './worker/service.js';
import { servePage } from './worker/serving.js';

servePage((post) => serveModel(post, openGpu));
